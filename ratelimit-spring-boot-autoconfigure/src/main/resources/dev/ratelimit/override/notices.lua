-- A log of the latest notices, as a sorted set scored by their numbers. ARGV[1] is the number of the last that the
-- caller has read, or -1 to start from here; the other arguments are added. Returns the caller's new position, whether
-- it has missed some, and those after its old position, each led by its number.
local KEPT, MOST_RETURNED, LIFE_MILLIS = 20000, 500, '86400000'

local function whole(number)
  return string.format('%d', math.floor(number))
end

local function number_at(rank)
  return tonumber(redis.call('ZRANGE', KEYS[1], rank, rank, 'WITHSCORES')[2])
end

local position, newest = tonumber(ARGV[1]), number_at('-1')
if #ARGV > 1 then
  -- A new log starts from the time, and so goes on from one that Redis has lost.
  newest = newest or math.floor(now)
  position = position < 0 and newest or position
  for i = 2, #ARGV do
    newest = newest + 1
    redis.call('ZADD', KEYS[1], whole(newest), whole(newest) .. ' ' .. ARGV[i])
  end
  redis.call('ZREMRANGEBYSCORE', KEYS[1], '0', whole(newest - KEPT))
  redis.call('PEXPIRE', KEYS[1], LIFE_MILLIS)
end
if not newest or position < 0 or position >= newest then
  return { whole(newest or 0), 'whole' }
end

local oldest = number_at('0')
local missed = oldest > position + 1 and newest - oldest + 1 >= KEPT
local first = math.max(position + 1, oldest)
local last = math.min(newest, first + MOST_RETURNED - 1)
return { whole(last), missed and 'missed' or 'whole', redis.call('ZRANGEBYSCORE', KEYS[1], whole(first), whole(last)) }
