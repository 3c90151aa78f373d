-- Starts or prolongs a dataset's change log, which exists only while an index follows it.
--
-- KEYS    state, log
-- ARGV    1 a name for the entry it adds, 2 the log's lifetime in ms, 3 the age in ms past which entries go
-- Result  the id of that entry, or nil if the board is gone

if redis.call('EXISTS', KEYS[1]) == 0 then return false end
local id = redis.call('XADD', KEYS[2], '*', ARGV[1], '')
local oldest = string.format('%.0f', string.match(id, '%d+') - ARGV[3])
-- Trimming by age also rids the log of erased players' ids.
redis.call('XTRIM', KEYS[2], 'MINID', oldest)
redis.call('PEXPIRE', KEYS[2], ARGV[2])
return id
