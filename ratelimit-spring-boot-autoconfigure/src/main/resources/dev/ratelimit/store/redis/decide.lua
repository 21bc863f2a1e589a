-- Decides a batch of requests in order, each all or nothing. Script.java writes the charges and reads the reply:
-- the time, then a reading for each charge. A reading that fits is also the value that is stored.

local TAKE, PEEK, RENEW, RESET = 0, 1, 3, 4
local CHARGE, READING, READING_BYTES = '<BBBI4ddddd', '<Bddd', 25
local counters = { [0] = sliding_window, bucket, bucket, fixed_window }

-- MGET reads a key of another type as missing, so a foreign value cannot fail the batch.
local values = call('MGET', unpack(KEYS))
-- For each changed key: its expiry, true to keep the one it has, or false to delete it.
local changed = {}

local reply, count = { pack('<d', now) }, 1
-- The charges of the current request, until it is known that all of them fit.
local held, held_keys, held_expiries, held_logs, all_fit = 0, {}, {}, nil, true

local position, size = 9, #input
while position < size do
  local action, algorithm, last, key, amount, bound, period, a, b
  action, algorithm, last, key, amount, bound, period, a, b, position = unpack_struct(CHARGE, input, position)
  local asks, added = action <= PEEK, action == PEEK and 0 or amount
  local counter = counters[algorithm]
  local fits, stamp, level, extra, expiry

  if action == RESET then
    if counter then
      values[key], changed[key] = false, false
    else
      call('DEL', KEYS[key])
    end
  end

  held = held + 1
  if counter then
    local stored, was = values[key], nil
    if stored and #stored == READING_BYTES then
      fits, was, level, extra = unpack_struct(READING, stored)
      was = fits == 1 and was or nil
    end
    fits, stamp, level, extra, expiry = counter(was, level, extra, added, asks, bound, period, a, b)
    held_keys[held] = key
    held_expiries[held] = stamp == was and counter ~= bucket and (changed[key] or true) or expiry
  else
    fits, stamp, level, extra = read_log(KEYS[key], added, asks, bound, period, action ~= PEEK)
    held_keys[held] = false
    held_logs = held_logs or {}
    held_logs[held] = { KEYS[key], stamp, amount, bound, period }
  end
  count = count + 1
  reply[count] = pack(READING, fits and 1 or 0, stamp, level, extra)
  all_fit = all_fit and fits

  if last == 1 then
    if all_fit and action ~= PEEK and action ~= RESET then
      for i = 1, held do
        local held_key = held_keys[i]
        if held_key then
          values[held_key], changed[held_key] = reply[count - held + i], held_expiries[i]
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

for key, expiry in pairs(changed) do
  if expiry == true then
    call('SET', KEYS[key], values[key], 'KEEPTTL')
  elseif expiry then
    call('SET', KEYS[key], values[key], 'PX', millis_until(expiry))
  else
    call('DEL', KEYS[key])
  end
end

return table.concat(reply)
