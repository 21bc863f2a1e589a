-- A topic: a hash of its items' texts by id, the ids in the order of their last change, and the ids by when they are no
-- longer kept. The arguments are the number of the last change that the caller has read, the most items to return, and
-- then each item to add: its id, until when it is kept, and its text, which begins with its time. Returns the caller's
-- new position, and the id and text of each item that has changed.
local TEXTS, CHANGES, ENDS = KEYS[1], KEYS[2], KEYS[3]
local position, most = ARGV[1], ARGV[2]

local function whole(number)
  return string.format('%d', math.floor(number))
end

local function time_of(text)
  return tonumber(text:match('^%d+'))
end

local function add_items()
  -- Numbers follow the time, and so go on from a topic that Redis has lost.
  local number = math.max(now, tonumber(redis.call('ZRANGE', CHANGES, '-1', '-1', 'WITHSCORES')[2]) or 0)
  for i = 3, #ARGV, 3 do
    local id, kept_until, text = ARGV[i], ARGV[i + 1], ARGV[i + 2]
    local known = redis.call('HGET', TEXTS, id)
    if not known or time_of(known) < time_of(text) then
      number = number + 1
      redis.call('HSET', TEXTS, id, text)
      redis.call('ZADD', CHANGES, whole(number), id)
      redis.call('ZADD', ENDS, kept_until, id)
    end
  end
end

local function remove_ended()
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', ENDS, '0', whole(now), 'LIMIT', '0', most)) do
    redis.call('HDEL', TEXTS, id)
    redis.call('ZREM', CHANGES, id)
    redis.call('ZREM', ENDS, id)
  end
end

if #ARGV > 2 then
  add_items()
end
remove_ended()

local reply = { position }
local changed = redis.call('ZRANGEBYSCORE', CHANGES, '(' .. position, '+inf', 'WITHSCORES', 'LIMIT', '0', most)
for i = 1, #changed, 2 do
  local text = redis.call('HGET', TEXTS, changed[i])
  reply[1] = whole(tonumber(changed[i + 1]))
  if text then
    reply[#reply + 1], reply[#reply + 2] = changed[i], text
  end
end
return reply
