-- Replaces a board's definition if it is still the one that the caller read, and schedules the work that follows.
--
-- KEYS    boards, names, jobs, format
-- ARGV    1 the name, 2 the definition that was read, 3 the new one ('' stands for no board),
--         4 the format, 5 now in ms, then the jobs
-- Result  1 if the new definition is in place, 0 if another one is
-- luacheck: read globals makeDue

local name, new = ARGV[1], ARGV[3]
local current = redis.call('HGET', KEYS[1], name) or ''
if current ~= ARGV[2] and current ~= new then return 0 end
redis.call('SET', KEYS[4], ARGV[4], 'NX')
for i = 6, #ARGV do makeDue(KEYS[3], ARGV[i], ARGV[5]) end
if new == '' then
  redis.call('HDEL', KEYS[1], name)
  redis.call('ZREM', KEYS[2], name)
else
  redis.call('HSET', KEYS[1], name, new)
  redis.call('ZADD', KEYS[2], 0, name)
end
return 1
