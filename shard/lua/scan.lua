-- Takes one step of a scan. A cursor means something only to the process that gave it, so that is named too.
--
-- KEYS    the collection
-- ARGV    1 HSCAN or SSCAN, 2 the cursor, 3 the count
-- Result  { the next cursor, items, the server's run id unless one step was the whole scan }

local step = redis.call(ARGV[1], KEYS[1], ARGV[2], 'COUNT', ARGV[3])
step[3] = (ARGV[2] ~= '0' or step[1] ~= '0') and string.match(redis.call('INFO', 'server'), 'run_id:(%w+)')
return step
