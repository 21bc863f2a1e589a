-- Sends the requests in a file, in random order. Arguments: the file, a seed.
local requests = {}

function init(args)
  local file = assert(io.open(args[1], 'rb'))
  for text in file:read('*a'):gmatch('.-\r\n\r\n') do
    requests[#requests + 1] = text
  end
  file:close()
  math.randomseed(tonumber(args[2]))
end

function request()
  return requests[math.random(#requests)]
end

function done(summary)
  local errors = summary.errors
  io.write(string.format('result %d %d %d %d\n', summary.requests, errors.status,
    errors.connect + errors.read + errors.write + errors.timeout, summary.duration))
end
