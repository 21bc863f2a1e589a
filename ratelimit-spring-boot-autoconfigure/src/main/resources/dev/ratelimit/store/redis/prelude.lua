-- The script is this file, counters.lua, log.lua and decide.lua, in that order. Times are in microseconds.

local call, pack, unpack_struct, format = redis.call, struct.pack, struct.unpack, string.format
local floor = math.floor

local input = ARGV[1]
local now = unpack_struct('<d', input)
-- Keys expire by Redis's clock, so under a test's clock they are kept until the test is long over.
local grace = 3600000
if now == 0 then
  local time = call('TIME')
  now, grace = time[1] * 1000000 + time[2], 1
end

-- Lua's own conversions keep 14 digits, and some versions of Redis pass numbers on with an exponent.
local function whole(number)
  return format('%d', number)
end

local function millis_until(time)
  local millis = (time - now) / 1000
  return format('%d', (millis < 1 and 1 or millis > 3.2e11 and 3.2e11 or millis + 1) + grace)
end

