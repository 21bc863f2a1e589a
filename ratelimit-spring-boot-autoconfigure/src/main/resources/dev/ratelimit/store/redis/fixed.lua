-- The twin of FixedWindow.

local SHORTER_THAN_ANY_DAY = 22 * 3600000000

-- The length before the edge is negative if the edge is a guess, by which a window that has begun must not move.
local function fixed_window(ends, used, changed_at, _, added, asks, bound, after, edge, before)
  local length, moved = now < edge and math.abs(before) or after, false
  local due = edge + (floor((now - edge) / length) + 1) * length
  if not ends or now >= ends then
    ends, used = due, 0
  elseif ends ~= due and after > SHORTER_THAN_ANY_DAY then
    moved = before > 0 and (ends - after <= now or ends - after > now + CLOCK_TOLERANCE)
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
counters[3] = fixed_window

