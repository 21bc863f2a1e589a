-- The twin of SlidingLog in Java. A log is a sorted set of (time, amount) entries scored by time, and one member that
-- holds their sum as a negative score. It can be long, so it is changed in place instead of being read whole.

local function whole(value)
  return format('%d', floor(value))
end

local function move_log(key, by)
  local entries = call('ZRANGE', key, '1', '-1')
  call('ZREMRANGEBYSCORE', key, '1', '+inf')
  for _, entry in ipairs(entries) do
    local time, amount = unpack_struct(PAIR, entry)
    call('ZADD', key, whole(time + by), pack(PAIR, time + by, amount))
  end
end

function read_log(key, added, asks, bound, period, adds, holds_slots)
  local total = redis.pcall('ZSCORE', key, 'total')
  if type(total) == 'table' then
    -- A foreign value is replaced; any other error, such as a denied command, is a failure of the store.
    if not total.err:find('WRONGTYPE') then
      error(total)
    end
    call('DEL', key)
    total = nil
  end
  total = total and -total or 0

  local newest, blocking = now, now
  if total > 0 then
    newest = unpack_struct('<d', call('ZRANGE', key, '-1', '-1')[1])
    if newest > now + CLOCK_TOLERANCE then
      if not holds_slots then
        move_log(key, now - newest)
      end
      newest = now
    end
    local cutoff = whole(now - period)
    local expired = call('ZRANGEBYSCORE', key, '1', cutoff)
    if #expired > 0 then
      for _, entry in ipairs(expired) do
        total = total - unpack_struct('<d', entry, 9)
      end
      call('ZADD', key, whole(-total), 'total')
      call('ZREMRANGEBYSCORE', key, '1', cutoff)
    end
  end
  if total == 0 then
    newest = now
  else
    if asks and bound >= 0 and total >= bound then
      local needed = total - bound
      blocking = newest
      for _, entry in ipairs(call('ZRANGE', key, '1', whole(min(256, max(1, needed))))) do
        local time, amount = unpack_struct('<dd', entry)
        needed = needed - amount
        if needed <= 0 then
          blocking = time
          break
        end
      end
    end
  end

  local fits = not asks or total <= bound
  if fits and adds then
    local time = time_of(added, asks, bound)
    return true, time < now and time or max(now, newest), total + added, blocking
  end
  return fits, newest, total, blocking
end

function change_log(key, time, by, period)
  local score = whole(time)
  local entry = call('ZRANGEBYSCORE', key, score, score)[1]
  local before = entry and unpack_struct('<d', entry, 9) or 0
  local after = max(0, before + by)
  if after == before then
    return
  end
  -- First, because a full server refuses a script only if its first write is one that needs memory.
  call('ZINCRBY', key, whole(before - after), 'total')
  if entry then
    call('ZREM', key, entry)
  end
  if after > 0 then
    call('ZADD', key, score, pack('<dd', time, after))
  end
  if by > 0 then
    call('PEXPIRE', key, whole((max(time, now) + period - now) / 1000 + 1 + grace))
  end
end

