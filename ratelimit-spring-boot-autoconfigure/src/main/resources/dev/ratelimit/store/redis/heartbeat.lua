-- Returns when this dataset began, which changes when Redis is flushed or restarts empty; and the time, or 0 where
-- scripts may not ask for it. ARGV[1] is the caller's estimate of the time.
local time = redis.pcall('TIME')
local now = time[1] and string.format('%s%06d', time[1], tonumber(time[2]))

local began = redis.call('MGET', KEYS[1])[1]
if not began or not tonumber(began) then
  began = now or ARGV[1]
  redis.call('SET', KEYS[1], began)
end
return { began, now or '0' }
