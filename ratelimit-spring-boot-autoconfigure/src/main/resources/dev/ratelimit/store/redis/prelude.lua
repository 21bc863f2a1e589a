-- The script is this file, counters.lua, log.lua, restore.lua and decide.lua, in that order. Times are in microseconds.

local call, pack, unpack_struct, format = redis.call, struct.pack, struct.unpack, string.format
local floor, min, max = math.floor, math.min, math.max

-- A state that is further ahead than this was written before the clock stepped back.
local CLOCK_TOLERANCE = 1000000

local input = ARGV[1]
-- `grace` is how many milliseconds longer than needed keys are kept, for a time that is not Redis's own.
local number, now, grace = unpack_struct('<ddd', input)
if now == 0 then
  local time = call('TIME')
  now = time[1] * 1000000 + time[2]
end

-- Lua's own conversions keep 14 digits, some versions of Redis pass numbers on with an exponent, and Lua 5.4 refuses
-- to format a fraction as an integer.
local function whole(value)
  return format('%d', floor(value))
end

local function millis_until(time)
  return whole(min(3.2e11, max(0, (time - now) / 1000)) + 1 + grace)
end

-- When a charge's usage happened. Usage that is written afterwards has its time as its bound.
local function time_of(added, asks, bound)
  return not asks and added > 0 and bound > 0 and bound < now and bound or now
end
