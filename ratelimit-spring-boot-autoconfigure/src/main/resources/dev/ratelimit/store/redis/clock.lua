-- Comes before every script but the one that decides, and gives it `now` in microseconds. Where scripts may not ask for
-- the time, the first argument has it.
local now = tonumber(table.remove(ARGV, 1))
if now == 0 then
  local time = redis.call('TIME')
  now = time[1] * 1000000 + time[2]
end
