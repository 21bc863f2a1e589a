-- Returns when this server's data began, which changes when it is flushed or restarts empty; its generation, which
-- changes whenever it may have lost data; how many instances use it, unless silent_after is 0; the time, or 0 where
-- scripts may not ask; and 1 if the server tells when it has restarted.
local DATA_BEGAN, GENERATION, INSTANCES = KEYS[1], KEYS[2], KEYS[3]
local instance, silent_after, callers_time, connecting, lost_generation = unpack(ARGV)

local time = redis.pcall('TIME')
local own_time = time[1] and string.format('%s%06d', time[1], tonumber(time[2]))
-- Where tests move the time, the caller's is the one that usage is dated by.
local now = callers_time ~= '0' and callers_time or own_time or '0'
if now == '0' then
  return { '0', '0', '0', '0', '0' }
end

local stored = redis.call('MGET', DATA_BEGAN, GENERATION)
local began = tonumber(stored[1]) and stored[1]
if not began then
  began = now
  redis.call('SET', DATA_BEGAN, began)
end

local generation, run = (stored[2] or ''):match('^(%d+) (%x*)$')
generation, run = generation or began, run or ''
if connecting == 'true' or run == '' then
  -- Where INFO is denied, a restart shows only when an instance finds that Redis has lost its last reply.
  local info = redis.pcall('INFO', 'server')
  local present_run = type(info) == 'string' and info:match('run_id:(%x+)') or '0'
  local restarted = run ~= present_run and #run > 1 and #present_run > 1
  if restarted or tonumber(generation) <= tonumber(lost_generation) then
    generation = string.format('%d', math.max(tonumber(now), tonumber(generation) + 1))
  end
  run = #present_run >= #run and present_run or run
  redis.call('SET', GENERATION, generation .. ' ' .. run)
end

-- Each instance is scored by when it stops counting. One more member holds their number, as a negative score.
local instances = 0
if silent_after ~= '0' then
  local joined = redis.call('ZADD', INSTANCES, string.format('%d', tonumber(now) + tonumber(silent_after)), instance)
  local left = redis.call('ZREMRANGEBYSCORE', INSTANCES, '1', now)
  instances = -redis.call('ZINCRBY', INSTANCES, string.format('%d', left - joined), 'total')
end
return { began, generation, string.format('%d', instances), own_time or '0', #run > 1 and '1' or '0' }
