-- The directory of bans: a hash of their texts by id, the ids in the order of their last change, and the ids by when
-- they are no longer kept. ARGV[1] is the number of the last change that the caller has read. Then come the bans to add,
-- each as its id, until when it is kept, and its text, which begins with its time. Returns the caller's new position,
-- and the id and text of each ban that has changed.
local TEXTS, CHANGES, ENDS = KEYS[1], KEYS[2], KEYS[3]
local MOST = '500'

local function whole(number)
  return string.format('%d', math.floor(number))
end

local function time_of(text)
  return tonumber(text:match('^%d+'))
end

if #ARGV > 1 then
  -- Numbers follow the time, and so go on from a directory that Redis has lost.
  local number = math.max(now, tonumber(redis.call('ZRANGE', CHANGES, '-1', '-1', 'WITHSCORES')[2]) or 0)
  for i = 2, #ARGV, 3 do
    local id, known = ARGV[i], redis.call('HGET', TEXTS, ARGV[i])
    if not known or time_of(known) < time_of(ARGV[i + 2]) then
      number = number + 1
      redis.call('HSET', TEXTS, id, ARGV[i + 2])
      redis.call('ZADD', CHANGES, whole(number), id)
      redis.call('ZADD', ENDS, ARGV[i + 1], id)
    end
  end
end

for _, id in ipairs(redis.call('ZRANGEBYSCORE', ENDS, '0', whole(now), 'LIMIT', '0', MOST)) do
  redis.call('HDEL', TEXTS, id)
  redis.call('ZREM', CHANGES, id)
  redis.call('ZREM', ENDS, id)
end

local reply = { ARGV[1] }
local changed = redis.call('ZRANGEBYSCORE', CHANGES, '(' .. ARGV[1], '+inf', 'WITHSCORES', 'LIMIT', '0', MOST)
for i = 1, #changed, 2 do
  local text = redis.call('HGET', TEXTS, changed[i])
  reply[1] = whole(tonumber(changed[i + 1]))
  if text then
    reply[#reply + 1], reply[#reply + 2] = changed[i], text
  end
end
return reply
