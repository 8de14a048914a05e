-- Leases the lane that has waited longest, passing over those that start with an ARGV past the
-- third. Returns the lane, its first job, and how often that job has started and been lost.

local prefix, token, seconds = ARGV[1], ARGV[2], ARGV[3]
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

local function passed_over(lane)
  for at = 4, #ARGV do
    if lane:sub(1, #ARGV[at]) == ARGV[at] then return true end
  end
  return false
end

for _, lane in ipairs(redis.call('ZRANGE', prefix .. 'due', '-inf', now, 'BYSCORE', 'LIMIT', 0, 100)) do
  if not passed_over(lane) then
    local lost = 1 - redis.call('HSET', prefix .. 'leases', lane, token)
    redis.call('ZADD', prefix .. 'due', now + seconds, lane)
    return {
      lane,
      redis.call('LINDEX', lane, 0),
      redis.call('HINCRBY', prefix .. 'attempts', lane, 1),
      redis.call('HINCRBY', prefix .. 'crashes', lane, lost),
    }
  end
end
return false
