-- The sliding window that has as much in use as format 1's two counters, or nil if that is nothing.
function window_of_counters(stored, period)
  local _, start, current, previous = unpack_struct(HEAD, (select(2, step(5, stored, 0, false, 0, period))))
  local fading = carried(start, previous, period)
  local older = fading > 0 and pack(PAIR, min(start, now - 1), fading) or ''
  return current + fading > 0 and pack(HEAD, #older / 8 + 1, now, current + fading, now) .. older or nil
end

