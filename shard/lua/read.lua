-- Reads one dataset of one partition at one instant, so that a moving player is seen exactly once.
--
-- KEYS    state, players, log, then the rankings asked about
-- ARGV    1 the board's version, 2 and 3 the id and name of the log entry to go on from, or '',
--         4 the number of players, 5 the number of bounds, 6 ranges, packed; then the players and bounds
-- Result  { 1 if any entry has metadata, records, counts, ranges, log entries or 0 if the log is broken }
--         or 1 if the version is stale

local AFTER, BEFORE = 1, 2 -- 3 is one member by its index
local TOP, MAX_TAIL = '\255', 128
local call = redis.call

local state = call('HMGET', KEYS[1], 'version', 'metadata')
if not state[1] or tonumber(state[1]) > tonumber(ARGV[1]) then return 1 end

local lastPlayer = 6 + ARGV[4]
local records = lastPlayer > 6 and call('HMGET', KEYS[2], unpack(ARGV, 7, lastPlayer))

local counts, counted = {}, 0
for i = lastPlayer + 1, lastPlayer + ARGV[5] do
  local bound = ARGV[i]
  local from = '[' .. bound
  for k = 4, #KEYS do
    counted = counted + 1
    if bound == '' then
      counts[counted] = call('ZCARD', KEYS[k])
    else
      counts[counted] = bound == TOP and 0 or call('ZLEXCOUNT', KEYS[k], from, '+')
    end
  end
end

local ranges, at = {}, 1
while at <= #ARGV[6] do
  local kind, ranking, n, bound, members
  kind, ranking, n, bound, at = struct.unpack('>BBI4Hc0', ARGV[6], at)
  local key = KEYS[4 + ranking]
  if kind == AFTER and bound == TOP then
    members = call('ZREVRANGE', key, 0, n - 1)
  elseif kind == AFTER then
    members = call('ZREVRANGEBYLEX', key, '(' .. bound, '-', 'LIMIT', 0, n)
  elseif kind == BEFORE then
    members = call('ZRANGEBYLEX', key, '[' .. bound, '+', 'LIMIT', 0, n)
  else
    members = call('ZREVRANGE', key, n, n)
  end
  ranges[#ranges + 1] = table.concat(members, '\0')
end

local tail = false
if ARGV[2] ~= '' then
  -- The reader's last entry must still be there under the same name: trimming
  -- removes it, and after a failover its id could belong to another batch.
  tail = call('XRANGE', KEYS[3], ARGV[2], '+', 'COUNT', MAX_TAIL + 1)
  local first = table.remove(tail, 1)
  if not first or first[1] ~= ARGV[2] or first[2][1] ~= ARGV[3] then tail = 0 end
end

return { state[2] and 1 or 0, records, counts, ranges, tail }
