-- Sets a key that expires. It is a script only because a full Redis would refuse a plain SET.
--
-- KEYS    the key
-- ARGV    1 its value, 2 its lifetime in ms

return redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
