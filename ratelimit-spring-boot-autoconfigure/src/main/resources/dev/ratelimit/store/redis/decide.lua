-- Decides a batch of requests in order, each all or nothing. Script.java writes the charges and reads the reply: the
-- call's number, the time, and for each charge the key's state afterwards, with its note if the charge has a history.
--
-- A call with a number keeps its reply in KEYS[1], and runs only if no reply with that number is there. So a call with
-- the same number and no charges fetches a reply that was lost, or else makes sure that the first call never runs.

local PEEK, SETTLE, RESET = 2, 3, 4
-- In place of drained_at, it marks the refund of usage that a reset has removed.
local RESET_SINCE = -1

-- MGET reads a key of another type as missing, so a foreign value cannot fail the batch.
local keys, values = KEYS, call('MGET', unpack(KEYS))
local earlier_number, earlier_time = 0, 0
if number > 0 and values[1] and #values[1] >= PAIR_BYTES then
  earlier_number, earlier_time = unpack_struct(PAIR, values[1])
  if earlier_number >= number then
    return values[1]
  end
end

-- Each value is written once, at the end. A key that has changed has its new expiry here, or SAME_EXPIRY.
local expiries, SAME_EXPIRY = {}, -1
local reply, replies = { pack(PAIR, number, now), '' }, 1

-- Has a state written, and returns its value.
local function save(limit, key, stored_stamp, stamp, level, extra, pairs)
  local algorithm, value = limit.algorithm, pack(HEAD, #pairs / 8 + 1, stamp, level, extra) .. pairs
  if algorithm.drains then
    values[key], expiries[key] = value, stamp + level / limit.drain
  elseif algorithm.periods_kept and stamp == stored_stamp and stamp > 0 then
    values[key], expiries[key] = value, expiries[key] or SAME_EXPIRY
  elseif algorithm.periods_kept then
    values[key], expiries[key] = value, stamp + algorithm.periods_kept * limit.period
  end
  return value
end

-- `waiting` links the earlier charges of a request, until it is known whether all of them fit.
local limits, waiting, all_fit = {}, nil, true
-- The present charge's state. After a request that was allowed it is still that of `loaded_key`, which may come again.
local stamp, level, extra, pairs, loaded_key

while position < #input do
  local action, ends_request, has_details, limit_number, key, amount, threshold
  action, ends_request, has_details, limit_number, key, amount, threshold, position =
    unpack_struct('<BBBHHdd', input, position)

  -- A limit comes after the first charge that names it.
  local limit = limits[limit_number]
  if not limit then
    local algorithm_number, period
    algorithm_number, period, position = unpack_struct('<Bd', input, position)
    limit = { algorithm = algorithms[algorithm_number], period = period }
    local parameters = limit.algorithm.parameters
    for i = 1, parameters and #parameters or 0 do
      limit[parameters[i]], position = unpack_struct('<d', input, position)
    end
    limits[limit_number] = limit
  end
  local algorithm, name = limit.algorithm, keys[key]
  local load = algorithm.load or decode

  local used_at, drained_at, note = now, 0, ''
  if has_details == 1 then
    local former_key, shared_key, note_key
    former_key, shared_key, note_key, used_at, drained_at, position = unpack_struct('<HHHdd', input, position)
    used_at = used_at == 0 and now or used_at
    local converted = not values[key] and (
      shared_key > 0 and copy_usage(limit, keys[shared_key], values[shared_key], name)
      or values[former_key] and convert_counters(limit, values[former_key])
    )
    if converted then
      save(limit, key, nil, unpack(converted))
    end
    if note_key > 0 then
      local note_expires_at, changed
      note, note_expires_at, changed = put_back(limit, name, values[note_key], load(values[key], name))
      if note ~= values[note_key] then
        values[note_key], expiries[note_key] = note, note_expires_at
      end
      if changed then
        save(limit, key, nil, unpack(changed))
      end
    end
    for _, deleted in ipairs(action == RESET and { key, former_key, shared_key } or {}) do
      if deleted > 0 then
        call('DEL', keys[deleted])
        values[deleted], expiries[deleted] = false, nil
      end
    end
  end

  if key ~= loaded_key or has_details == 1 then
    stamp, level, extra, pairs = load(values[key], name)
  end
  loaded_key = nil
  -- A bucket drains from the time of the usage, so it must not be advanced past that time first.
  local advanced_to = used_at < now and algorithm.drains and amount > 0 and used_at or now
  local stored_stamp, followed_clock = stamp, false
  stamp, level, extra, pairs, followed_clock = algorithm.advance(limit, name, advanced_to, stamp, level, extra, pairs)

  local fits = action > PEEK or level <= threshold
  if action <= PEEK and algorithm.fits then
    local blocking
    fits, blocking = algorithm.fits(limit, name, threshold, stamp, level, extra)
    extra = blocking or extra
  elseif action == SETTLE and amount > 0 then
    stamp, level, extra, pairs = algorithm.add(limit, name, amount, used_at, stamp, level, extra, pairs)
  elseif action == SETTLE and amount < 0 and drained_at ~= RESET_SINCE then
    stamp, level, extra, pairs = algorithm.refund(limit, name, -amount, used_at, drained_at, stamp, level, extra, pairs)
  end
  -- A state that has followed the clock is kept even for a refusal, or its wait would never end.
  if action == SETTLE or followed_clock and action < PEEK then
    save(limit, key, stored_stamp, stamp, level, extra, pairs)
  end

  replies, all_fit = replies + 1, all_fit and fits
  if ends_request == 0 then
    reply[replies], waiting = '', { waiting, limit, key, amount, fits, note, stored_stamp, stamp, level, extra, pairs }
  else
    for at = replies, 2, -1 do
      if all_fit and action < PEEK then
        stamp, level, extra, pairs = limit.algorithm.add(limit, keys[key], amount, now, stamp, level, extra, pairs)
        reply[at], loaded_key = save(limit, key, stored_stamp, stamp, level, extra, pairs) .. note, key
      else
        reply[at] = pack(HEAD, #pairs / 8 + (fits and 1 or 0), stamp, level, extra) .. pairs .. note
      end
      if not waiting then
        break
      end
      waiting, limit, key, amount, fits, note, stored_stamp, stamp, level, extra, pairs = unpack(waiting, 1, 11)
    end
    all_fit = true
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
  local expiry = expiries[key]
  if expiry == SAME_EXPIRY then
    call('SET', keys[key], values[key], 'KEEPTTL')
  elseif expiry then
    local millis = (expiry - now) / 1000
    millis = (millis < 0 and 0 or millis > 3.2e11 and 3.2e11 or millis) + 1 + grace
    call('SET', keys[key], values[key], 'PX', format('%d', floor(millis)))
  end
end
return reply
