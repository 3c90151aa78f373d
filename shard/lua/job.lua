-- Moves a job in the queue, whose scores are due times in ms. A lease is a due time in the future.
--
-- KEYS    jobs
-- ARGV    1 the job, 2 the score it must have ('' to make it due by the new one), 3 its new score ('' to remove it)
-- Result  1 if it moved, or was already there
-- luacheck: read globals makeDue

if ARGV[2] == '' then
  makeDue(KEYS[1], ARGV[1], ARGV[3])
  return 1
end
local due = tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1]) or '')
if due ~= tonumber(ARGV[2]) and due ~= tonumber(ARGV[3]) then return 0 end
if ARGV[3] == '' then
  redis.call('ZREM', KEYS[1], ARGV[1])
else
  redis.call('ZADD', KEYS[1], ARGV[3], ARGV[1])
end
return 1
