-- What the algorithms other than the sliding window share.

local min, max = math.min, math.max

-- When a charge's usage happened. Usage that is written afterwards has its time as its bound.
local function time_of(added, asks, bound)
  return not asks and added > 0 and bound > 0 and bound < now and bound or now
end

