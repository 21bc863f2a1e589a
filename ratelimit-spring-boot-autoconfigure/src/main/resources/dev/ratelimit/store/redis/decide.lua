-- Decides a batch of requests in order, each all or nothing. Script.java writes the charges and reads the reply: the
-- call's number, the time, and a reading for each charge. A reading that fits is also the value that is stored.
--
-- A call with a number keeps its reply in KEYS[1], and runs only if no reply with that number is there. So a call with
-- the same number and no charges fetches a reply that was lost, or else makes sure that the first call never runs.

local PEEK, RENEW, RESET, RESTORE, LOG = 1, 3, 4, 5, 4

-- MGET reads a key of another type as missing, so a foreign value cannot fail the batch.
local keys, values = KEYS, call('MGET', unpack(KEYS))
local earlier_number, earlier_time = 0, 0
if number > 0 and values[1] and #values[1] >= 16 then
  earlier_number, earlier_time = unpack_struct(PAIR, values[1])
  if earlier_number >= number then
    return values[1]
  end
end
-- Keys of several slots come as arguments. One that is on another node fails the call here, before any write.
for i = 2, #ARGV do
  keys, values[i] = ARGV, call('MGET', ARGV[i])[1]
end

-- For each key that has changed: its expiry, true to keep the one it has, or false to delete it.
local changed = {}
local reply, count = { pack(PAIR, number, now), '' }, 1
-- What the earlier charges of the current request would write, until it is known that all of them fit.
local held, all_fit = nil, true

local position, size = 25, #input
while position < size do
  -- `other` is a second key or 0: the counters of format 1, or a restoration's note.
  local action, algorithm, last, key, other, amount, bound, period, a, b, next_position =
    unpack_struct('<BBBHHddddd', input, position)
  local asks, added = action <= PEEK, action == PEEK and 0 or amount
  position = next_position

  if action == RESET then
    values[key], changed[key] = false, false
    if other > 0 then
      values[other], changed[other] = false, false
    elseif algorithm == LOG then
      changed[key] = call('DEL', keys[key]) and nil
    end
  elseif action == RESTORE then
    local emptied_at, remembered
    emptied_at, remembered, position = unpack_struct(format('<dc%d', floor(amount)), input, position)
    local value, expiry, note, note_expiry =
      restore(algorithm, keys[key], values[key], values[other], remembered, bound, emptied_at, period, a, b)
    if value then
      values[key], changed[key] = value, expiry
    end
    if note then
      values[other], changed[other] = note, note_expiry
    end
    added = 0
  elseif other > 0 and values[other] and not values[key] then
    values[key] = window_of_counters(values[other], period)
    changed[key] = values[key] and now + period + period / 20
  end

  local fits, value, expiry, moved, stamp
  if algorithm ~= LOG then
    fits, value, expiry, moved = step(algorithm, values[key], added, asks, bound, period, a, b)
    if moved and action ~= PEEK then
      -- Kept even if the request is refused, or its wait would never end.
      local _, followed, followed_expiry = step(algorithm, values[key], 0, false, 0, period, a, b)
      values[key], changed[key] = followed, followed_expiry
    end
  else
    local level, blocking
    fits, stamp, level, blocking =
      read_log(keys[key], added, asks, action == RENEW and 0 or bound, period, action ~= PEEK, b == 1)
    value = pack(HEAD, fits and 1 or 0, stamp, level, blocking)
  end
  count = count + 1
  reply[count] = value
  all_fit = all_fit and fits

  if last == 0 then
    held = { key, value, expiry, stamp, amount, bound, period, held }
  else
    while all_fit and action ~= PEEK and action < RESET do
      if not stamp then
        values[key], changed[key] = value, expiry == true and changed[key] or expiry
      else
        if amount < 0 or action == RENEW then
          change_log(keys[key], bound, -math.abs(amount), period)
        end
        if amount > 0 then
          change_log(keys[key], stamp, amount, period)
        end
      end
      if not held then
        break
      end
      key, value, expiry, stamp, amount, bound, period, held = unpack(held, 1, 8)
    end
    held, all_fit = nil, true
  end
end

reply = table.concat(reply)
if number > 0 then
  -- It is kept for at least ten minutes. Setting an expiry is slow, so that is done once a minute.
  if earlier_time - earlier_time % 60000000 == now - now % 60000000 then
    call('SET', KEYS[1], reply, 'KEEPTTL')
  else
    call('SET', KEYS[1], reply, 'PX', '660000')
  end
end
for key = 1, #keys do
  local expiry = changed[key]
  if expiry == true then
    call('SET', keys[key], values[key], 'KEEPTTL')
  elseif expiry then
    local millis = (expiry - now) / 1000
    millis = (millis < 0 and 0 or millis > 3.2e11 and 3.2e11 or millis) + 1 + grace
    call('SET', keys[key], values[key], 'PX', format('%d', floor(millis)))
  elseif expiry == false then
    call('DEL', keys[key])
  end
end
return reply
