-- The twins of TokenBucket and LeakyBucket.

local function token_bucket(at, level, _, _, added, asks, bound, period, drain, highest_written)
  local time, moved = time_of(added, asks, bound), false
  if not at then
    at, level = time, 0
  elseif time > at then
    at, level = time, max(0, level - (time - at) * drain)
  elseif at > now + CLOCK_TOLERANCE then
    at, moved = now, true
  end
  if asks and level > bound then
    return false, at, level, 0, '', 0, moved
  end
  added = added * period
  if added < 0 then
    level = max(0, level - min(-added, max(0, bound - at) * drain))
  elseif time < now then
    level = min(level + added, max(level, added, highest_written))
    if now > at then
      at, level = now, max(0, level - (now - at) * drain)
    end
  else
    level = level + added
  end
  return true, at, level, 0, '', at + level / drain, moved
end

local function leaky_bucket(was, was_level, _, gaps, added, asks, bound, period, drain, highest_written)
  local fits, at, level, _, _, _, moved =
    token_bucket(was, was_level, 0, '', max(0, added), asks, bound, period, drain, highest_written)
  local start = bound + added * period / drain
  local from, to, kept = start, bound, ''
  for position = 1, moved and 0 or #gaps, 16 do
    local gap_from, gap_to = unpack_struct(PAIR, gaps, position)
    if gap_to > at and added < 0 and gap_from <= bound + 3 and gap_to >= start - 3 then
      from, to = min(from, gap_from), max(to, gap_to)
    elseif gap_to > at then
      kept = kept .. pack(PAIR, gap_from, gap_to)
    end
  end
  if added < 0 and to >= at + level / drain - 3 then
    level = min(level, max(0, (from - at) * drain))
  elseif added < 0 and to > at and #kept < 100 * 16 then
    kept = kept .. pack(PAIR, from, to)
  end
  return fits, at, level, 0, kept, at + level / drain, moved
end
counters[1], counters[2] = token_bucket, leaky_bucket

