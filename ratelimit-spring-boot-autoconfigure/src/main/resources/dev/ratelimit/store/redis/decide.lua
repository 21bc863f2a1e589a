-- Decides a batch of requests in order, each all or nothing. Script.java writes the charges and reads the reply: the
-- call's number, the time, and a reading for each charge. A reading that fits is also the value that is stored.
--
-- A call with a number keeps its reply in KEYS[1], and runs only if no reply with that number is there. So a call with
-- the same number and no charges fetches a reply that was lost, or else makes sure that the first call never runs.

local PEEK, RENEW, RESET, RESTORE = 1, 3, 4, 5
local CHARGE, REPLY_MILLIS = '<BBBI2I2ddddd', '600000'
local counters = { [0] = sliding_window, token_bucket, leaky_bucket, fixed_window, false, sliding_counter }

-- MGET reads a key of another type as missing, so a foreign value cannot fail the batch.
local keys, values = KEYS, call('MGET', unpack(KEYS))
if number > 0 and values[1] and #values[1] >= 16 and unpack_struct('<d', values[1]) >= number then
  return values[1]
end
-- Keys of several slots come as arguments. One that is on another node fails the call here, before any write.
for i = 2, #ARGV do
  keys, values[i] = ARGV, call('MGET', ARGV[i])[1]
end

-- For each changed key: its expiry, true to keep the one it has, or false to delete it.
local changed = {}

local function store(key, value, expiry)
  values[key], changed[key] = value, expiry == true and changed[key] or expiry
end

local reply, count = { pack(PAIR, number, now) }, 1
-- The charges of the current request, until it is known that all of them fit.
local held, held_keys, held_expiries, held_logs, all_fit = 0, {}, {}, nil, true

local position, size = 25, #input
while position < size do
  -- `other` is a second key or 0: the counters of format 1, or a restoration's note.
  local action, algorithm, last, key, other, amount, bound, period, a, b
  action, algorithm, last, key, other, amount, bound, period, a, b, position = unpack_struct(CHARGE, input, position)
  local asks, added = action <= PEEK, action == PEEK and 0 or amount
  local counter = counters[algorithm]

  if action == RESET then
    store(key, false, false)
    if other > 0 then
      store(other, false, false)
    end
    if not counter then
      call('DEL', keys[key])
      changed[key] = nil
    end
  elseif action == RESTORE then
    local emptied_at, remembered
    emptied_at, remembered, position = unpack_struct('<dc' .. whole(amount), input, position)
    local kept, noted_at = kept_through_loss(values[other], bound, emptied_at)
    local value, expiry
    if kept ~= nil and counter then
      value, expiry = restored_counter(counter, values[key], remembered, kept, period, a, b)
    end
    if value then
      store(key, value, expiry)
    end
    if value or kept ~= nil and not counter and restore_log(keys[key], remembered, kept, period) then
      store(other, pack(PAIR, noted_at, bound) .. remembered, noted_at + NOTE_LIFE)
    end
    added = 0
  elseif other > 0 and values[other] and not values[key] then
    local window = window_of_counters(values[other], period)
    if window then
      store(key, window, now + period + period / 20)
    end
  end

  local fits, value, expiry, moved
  held = held + 1
  if counter then
    fits, value, expiry, moved = step(counter, values[key], added, asks, bound, period, a, b)
    if moved and action ~= PEEK then
      -- Kept even if the request is refused, or its wait would never end.
      store(key, select(2, step(counter, values[key], 0, false, 0, period, a, b)))
    end
    held_keys[held], held_expiries[held] = key, expiry
  else
    local stamp, level, blocking
    local written_at = action == RENEW and 0 or bound
    fits, stamp, level, blocking = read_log(keys[key], added, asks, written_at, period, action ~= PEEK, b == 1)
    value = pack(HEAD, fits and 1 or 0, stamp, level, blocking)
    held_keys[held] = false
    held_logs = held_logs or {}
    held_logs[held] = { keys[key], stamp, amount, bound, period }
  end
  count = count + 1
  reply[count] = value
  all_fit = all_fit and fits

  if last == 1 then
    if all_fit and action ~= PEEK and action < RESET then
      for i = 1, held do
        if held_keys[i] then
          store(held_keys[i], reply[count - held + i], held_expiries[i])
        else
          local name, time, by, taken_at, length = unpack(held_logs[i])
          if by < 0 or action == RENEW then
            change_log(name, taken_at, -math.abs(by), length)
          end
          if by > 0 then
            change_log(name, time, by, length)
          end
        end
      end
    end
    held, all_fit = 0, true
  end
end

reply = table.concat(reply)
if number > 0 then
  call('SET', KEYS[1], reply, 'PX', REPLY_MILLIS)
end
for key, expiry in pairs(changed) do
  if expiry == true then
    call('SET', keys[key], values[key], 'KEEPTTL')
  elseif expiry then
    call('SET', keys[key], values[key], 'PX', millis_until(expiry))
  else
    call('DEL', keys[key])
  end
end
return reply
