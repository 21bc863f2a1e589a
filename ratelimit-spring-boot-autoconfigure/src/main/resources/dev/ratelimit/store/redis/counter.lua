-- The twin of SlidingCounter.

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
counters[5] = sliding_counter

