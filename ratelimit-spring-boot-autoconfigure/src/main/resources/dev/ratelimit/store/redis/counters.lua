-- The twins of SlidingWindow, FixedWindow and Bucket in Java, which explain the numbers.
--
-- Each takes the stored reading (nil for a fresh key), what the charge adds, and a bound. If the charge `asks`, the
-- bound is the highest level at which it fits; if not, it is the stamp of the charge that a refund is for.
-- Each returns whether the charge fits, the new reading, and when that stops mattering.

local function sliding_window(start, current, previous, added, asks, bound, period)
  if not start or now >= start + 2 * period then
    current, previous = 0, 0
  elseif now >= start + period then
    start, current, previous = start + period, 0, current
  end
  if current + previous == 0 then
    start = now
  end
  if asks then
    local overlap, carried = start + period - now, previous
    if previous > 0 and overlap < period then
      carried = floor(previous * overlap / period)
    end
    if current + carried > bound then
      return false, start, current, previous
    end
  end
  if added >= 0 or bound == start then
    current = current + added
  elseif bound == start - period then
    previous = previous + added
  end
  return true, start, current > 0 and current or 0, previous > 0 and previous or 0, start + 2 * period
end

local function fixed_window(ends, used, _, added, asks, bound, after, edge, before)
  if not ends or now >= ends then
    local length = now < edge and before or after
    ends, used = edge + (floor((now - edge) / length) + 1) * length, 0
  end
  if asks and used > bound then
    return false, ends, used, 0
  end
  if added >= 0 or bound == ends then
    used = used + added
  end
  return true, ends, used > 0 and used or 0, 0, ends
end

local function bucket(at, level, _, added, asks, bound, period, drain)
  if not at then
    at, level = now, 0
  elseif now > at then
    at, level = now, level - (now - at) * drain
    level = level > 0 and level or 0
  end
  if asks and level > bound then
    return false, at, level, 0
  end
  if added >= 0 then
    level = level + added * period
  elseif at < bound then
    level = math.max(0, level + math.max(added * period, (at - bound) * drain))
  end
  return true, at, level, 0, at + level / drain
end

