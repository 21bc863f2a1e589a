-- The script is this file, the parts that its charges need, and decide.lua; see ScriptParts. Lua makes every function
-- anew on each run, so a part that is left out saves time. Times are in microseconds.

local call, pack, unpack_struct = redis.call, struct.pack, struct.unpack
-- Lua's own conversions keep 14 digits, some versions of Redis pass numbers on with an exponent, and Lua 5.4 refuses
-- to format a fraction as an integer. So numbers go to Redis as format('%d', floor(number)).
local format, floor = string.format, math.floor

local PAIR, HEAD, HEAD_BYTES = '<dd', '<Bddd', 25
-- A state that is further ahead than this was written before the clock stepped back.
local CLOCK_TOLERANCE = 1000000

local input = ARGV[1]
-- `grace` is how many milliseconds longer than needed keys are kept, for a time that is not Redis's own.
local number, now, grace = unpack_struct('<ddd', input)
if now == 0 then
  local time = call('TIME')
  now = time[1] * 1000000 + time[2]
end

-- Parts define these.
local read_log, change_log, window_of_counters, restore

-- The twins of CounterState's subclasses in Java, which explain the numbers, by the algorithm's position.
--
-- Each takes the three stored numbers (nil for a fresh key), the packed pairs, what the charge adds, and a bound. If
-- the charge `asks`, the bound is the highest level at which it fits; if not, it is the charge's stamp. Each returns
-- whether the charge fits, the new numbers and pairs, when they stop mattering, and whether it followed the clock.
local counters = {}

-- A value is a byte, three numbers and the pairs. The byte is twice the number of pairs, plus 1 if the charge fits.
-- Returns whether it fits, the new value, its expiry or true to keep that, whether it followed the clock, and its level.
local function step(algorithm, stored, added, asks, bound, period, a, b)
  local tag, was, level, extra, older = 0, nil, nil, nil, ''
  if stored and #stored >= 25 then
    tag, was, level, extra = unpack_struct('<Bddd', stored)
    if #stored ~= 17 + 8 * tag or tag % 2 == 0 then
      was = nil
    elseif tag > 1 then
      older = stored:sub(26)
    end
  end
  local fits, stamp, new_level, new_extra, new_older, expiry, moved =
    counters[algorithm](was, level, extra, older, added, asks, bound, period, a, b)
  local value = pack('<Bddd', #new_older / 8 + (fits and 1 or 0), stamp, new_level, new_extra)
  -- A bucket's expiry follows its level, a ban is never written, and any other expiry follows the stamp.
  local same_expiry = stamp == was and algorithm ~= 1 and algorithm ~= 2 and algorithm ~= 6
  return fits, new_older == '' and value or value .. new_older, same_expiry or expiry, moved, new_level
end

