-- The twins of the subclasses of CounterState in Java, which explain the numbers.
--
-- Each takes the three stored numbers (nil for a fresh key), the packed pairs, what the charge adds, and a bound. If
-- the charge `asks`, the bound is the highest level at which it fits; if not, it is the charge's stamp. Each returns
-- whether the charge fits, the new numbers and pairs, when they stop mattering, and whether it followed the clock.

local PAIR, HEAD, HEAD_BYTES = '<dd', '<Bddd', 25
local SHORTER_THAN_ANY_DAY = 22 * 3600000000

-- The position, last time and amount of the first slice that lasted until this time.
local function slice_of(time, older, last, total)
  for position = 1, #older, 16 do
    local slice_last, amount = unpack_struct(PAIR, older, position)
    if slice_last >= time then
      return position, slice_last, amount
    end
    total = total - amount
  end
  return #older + 1, last, total
end

local function spliced(packed, position, removed, first, second)
  return packed:sub(1, position - 1) .. pack(PAIR, first, second) .. packed:sub(position + 16 * removed)
end

local function sliding_window(first, total, last, older, added, asks, bound, period)
  local width, cutoff, moved = period / 20, now - period, false
  if not first or last <= cutoff then
    first, total, last, older = 0, 0, 0, ''
  elseif last > now + CLOCK_TOLERANCE then
    for position = 1, #older, 16 do
      local time, amount = unpack_struct(PAIR, older, position)
      older = spliced(older, position, 1, time - (last - now), amount)
    end
    first, last, moved = first - (last - now), now, true
  end
  while older ~= '' do
    local time, amount = unpack_struct(PAIR, older)
    if time > cutoff then
      break
    end
    total, older = total - amount, older:sub(17)
  end
  if asks and total > bound then
    return false, first, total, last, older, 0, moved
  end

  local time = added < 0 and bound or asks and now or time_of(added, asks, bound)
  if added > 0 and time > cutoff then
    if total == 0 then
      first, last, older = time, time, ''
    elseif time > last - width and time < first + width then
      last = time > last and time or last
    else
      local position, next_last, amount = slice_of(time, older, last, total)
      local steps = floor((next_last - time) / width)
      if time >= first + width then
        first, last, older = time, time, spliced(older, position, 0, last, amount)
      elseif steps == 0 then
        older = spliced(older, position, 1, next_last, amount + added)
      else
        older = spliced(older, position, 0, next_last - steps * width, added)
      end
    end
    total = total + added
  elseif added < 0 and time > cutoff then
    local position, slice_last, amount = slice_of(time, older, last, total)
    if slice_last >= time and slice_last - time < 2 * width then
      local refunded = min(-added, amount)
      older = position <= #older and spliced(older, position, 1, slice_last, amount - refunded) or older
      total = total - refunded
    end
  end
  return true, first, total, last, older, first + width + period, moved
end

local function carried(start, previous, period)
  local overlap = start + period - now
  return previous > 0 and overlap < period and floor(previous * overlap / period) or previous
end

local function sliding_counter(start, current, previous, _, added, asks, bound, period)
  local time, moved = time_of(added, asks, bound), false
  if not start or now >= start + 2 * period then
    current, previous = 0, 0
  elseif now >= start + period then
    start, current, previous = start + period, 0, current
  elseif start > now + CLOCK_TOLERANCE then
    start, current, previous, moved = now, 0, max(current, previous), true
  end
  if current + previous == 0 then
    start = time > now - period and time or now
  end
  if asks and current + carried(start, previous, period) > bound then
    return false, start, current, previous, '', 0, moved
  end
  local window = added < 0 and bound or (time == now or time >= start) and start
    or time >= start - period and start - period
  if window == start then
    current = max(0, current + added)
  elseif window == start - period then
    previous = max(0, previous + added)
  end
  return true, start, current, previous, '', start + 2 * period, moved
end

local function fixed_window(ends, used, changed_at, _, added, asks, bound, after, edge, before)
  local length, moved = now < edge and before or after, false
  local due = edge + (floor((now - edge) / length) + 1) * length
  if not ends or now >= ends then
    ends, used = due, 0
  elseif ends ~= due and after > SHORTER_THAN_ANY_DAY then
    moved = ends - after <= now or ends - after > now + CLOCK_TOLERANCE
    ends = moved and due or ends
  elseif ends - after > now + CLOCK_TOLERANCE then
    ends, moved = min(due, now + ends - changed_at), true
  end
  if asks and used > bound then
    return false, ends, used, now, '', 0, moved
  end
  if added < 0 and bound == ends or added > 0 and time_of(added, asks, bound) >= due - length then
    used = max(0, used + added)
  end
  return true, ends, used, now, '', ends, moved
end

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

-- A value is a byte, three numbers and the pairs. The byte is twice the number of pairs, plus 1 if the charge fits.
-- Returns whether it fits, the new value, its expiry or true to keep that, whether it followed the clock, and its level.
local function step(counter, stored, added, asks, bound, period, a, b)
  local tag, was, level, extra, older = 0, nil, nil, nil, ''
  if stored and #stored >= HEAD_BYTES then
    tag, was, level, extra = unpack_struct(HEAD, stored)
    if #stored ~= HEAD_BYTES + 8 * (tag - 1) or tag % 2 == 0 then
      was = nil
    elseif tag > 1 then
      older = stored:sub(HEAD_BYTES + 1)
    end
  end
  local fits, stamp, expiry, moved
  fits, stamp, level, extra, older, expiry, moved = counter(was, level, extra, older, added, asks, bound, period, a, b)
  local value = pack(HEAD, #older / 8 + (fits and 1 or 0), stamp, level, extra)
  local same_expiry = stamp == was and counter ~= token_bucket and counter ~= leaky_bucket
  return fits, older == '' and value or value .. older, same_expiry or expiry, moved, level
end
