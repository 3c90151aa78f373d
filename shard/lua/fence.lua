-- Raises a partition's version, after which it refuses gateways that hold an older definition.
--
-- KEYS    state
-- ARGV    1 the version

local version = redis.call('HGET', KEYS[1], 'version')
if version and tonumber(version) < tonumber(ARGV[1]) then redis.call('HSET', KEYS[1], 'version', ARGV[1]) end
