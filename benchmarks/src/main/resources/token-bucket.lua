-- The token bucket that most teams write. ARGV: capacity, period in milliseconds.
-- Returns the tokens left, or -1 for a refusal.
local capacity, period = tonumber(ARGV[1]), tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local state = redis.call('HMGET', KEYS[1], 'tokens', 'at')
local tokens = capacity
if state[1] then
  tokens = math.min(capacity, state[1] + math.max(0, now - state[2]) * capacity / period)
end
if tokens < 1 then
  return -1
end

redis.call('HSET', KEYS[1], 'tokens', tokens - 1, 'at', now)
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return math.floor(tokens - 1)
