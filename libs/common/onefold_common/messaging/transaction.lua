-- Applies a list of steps, all or none. ARGV is the service's key prefix, then each step as its
-- length and its words. A step is a Redis command or one of the verbs below. Conditions come first.

local prefix = ARGV[1]
local due, leases, cancelled = prefix .. 'due', prefix .. 'leases', prefix .. 'cancelled'
local attempts, crashes = prefix .. 'attempts', prefix .. 'crashes'
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6

local function forget_attempts(lane)
  redis.call('HDEL', leases, lane)
  redis.call('HDEL', attempts, lane)
  redis.call('HDEL', crashes, lane)
  redis.call('SREM', cancelled, lane)
end

local verbs = {}

function verbs.require_field(key, field, expected)
  return (redis.call('HGET', key, field) or '') == expected
end

function verbs.require_absent(key)
  return redis.call('EXISTS', key) == 0
end

function verbs.require_wanted(lane)
  return redis.call('SISMEMBER', cancelled, lane) == 0
end

function verbs.unlist_if_empty(key, set, member)
  if redis.call('EXISTS', key) == 0 then redis.call('SREM', set, member) end
  return true
end

-- A lane is a list of jobs. Its score in `due` is when its first job may next be claimed.
function verbs.enqueue(lane, job)
  redis.call('RPUSH', lane, job)
  redis.call('ZADD', due, 'NX', now, lane)
  return true
end

function verbs.postpone(lane, seconds)
  redis.call('ZADD', due, 'XX', now + seconds, lane)
  return true
end

function verbs.finish(lane)
  redis.call('LPOP', lane)
  forget_attempts(lane)
  if redis.call('EXISTS', lane) == 1 then
    redis.call('ZADD', due, now, lane) -- behind the other customers who are waiting
  else
    redis.call('ZREM', due, lane)
  end
  return true
end

-- A running job keeps its place until it has stopped, so that the next one cannot overlap it.
function verbs.cancel(lane)
  if redis.call('HEXISTS', leases, lane) == 1 then
    redis.call('LTRIM', lane, 0, 0)
    redis.call('SADD', cancelled, lane)
  else
    redis.call('DEL', lane)
    redis.call('ZREM', due, lane)
    forget_attempts(lane)
  end
  return true
end

local at = 2
while at <= #ARGV do
  local last = at + ARGV[at]
  local verb = verbs[ARGV[at + 1]]
  if not verb then
    redis.call(unpack(ARGV, at + 1, last))
  elseif not verb(unpack(ARGV, at + 2, last)) then
    return 0
  end
  at = last + 1
end
return 1
