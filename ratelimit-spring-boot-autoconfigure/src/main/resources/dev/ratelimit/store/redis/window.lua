-- The twin of SlidingWindow.

local function sliding_window(first, total, last, older, added, asks, bound, period)
  local width, cutoff, moved = period / 20, now - period, false
  if not first or last <= cutoff then
    first, total, last, older = 0, 0, 0, ''
  elseif last > now + CLOCK_TOLERANCE then
    local shifted = ''
    for position = 1, #older, 16 do
      local time, amount = unpack_struct(PAIR, older, position)
      shifted = shifted .. pack(PAIR, time - (last - now), amount)
    end
    first, last, older, moved = first - (last - now), now, shifted, true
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

  local time = (asks or bound == 0 or added > 0 and bound > now) and now or bound
  if added == 0 or time <= cutoff then
    added = 0
  elseif added > 0 and total == 0 then
    first, last, older = time, time, ''
  elseif added > 0 and time > last - width and time < first + width then
    last = time > last and time or last
  else
    -- The first slice that lasted until that time. The newest has no pair, and holds what the others do not.
    local position, ends, amount = 1, last, total
    while position < #older do
      local slice_last, slice_amount = unpack_struct(PAIR, older, position)
      if slice_last >= time then
        ends, amount = slice_last, slice_amount
        break
      end
      position, amount = position + 16, amount - slice_amount
    end
    local before, after = older:sub(1, position - 1), older:sub(position)
    if added < 0 then
      added = ends >= time and ends - time < 2 * width and (-added < amount and added or -amount) or 0
    end
    local steps = added > 0 and floor((ends - time) / width) or 0
    if added > 0 and time >= first + width then
      first, last, older = time, time, older .. pack(PAIR, last, amount)
    elseif steps > 0 then
      older = before .. pack(PAIR, ends - steps * width, added) .. after
    elseif after ~= '' then
      older = before .. pack(PAIR, ends, amount + added) .. after:sub(17)
    end
  end
  return true, first, total + added, last, older, first + width + period, moved
end
counters[0] = sliding_window

