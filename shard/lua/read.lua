-- Reads one dataset of one partition at one instant, so that a moving player is seen exactly once.
--
-- KEYS    state, players, log, then the rankings asked about
-- ARGV    1 the board's version, 2 and 3 the id and name of the log entry to go on from, or '',
--         4 the number of players, 5 the number of bounds, 6 ranges, packed; then the players and bounds
-- Result  { 1 if any entry has metadata, records, counts, ranges, log entries or 0 if the log is broken }
--         or 1 if the version is stale
-- luacheck: read globals rough

local AFTER, BEFORE = 1, 2 -- 3 is one member by its index
local TOP, MAX_TAIL = '\255', 128
local call, byte = redis.call, string.byte

local state = call('HMGET', KEYS[1], 'version', 'metadata')
if not state[1] or tonumber(state[1]) > tonumber(ARGV[1]) then return 1 end

local lastPlayer = 6 + ARGV[4]
local records = lastPlayer > 6 and call('HMGET', KEYS[2], unpack(ARGV, 7, lastPlayer))

-- Compares a member with a bound that has the same ZSET score. Lua's < on strings follows the locale.
local function reaches(member, bound)
  for i = 7, #bound do
    local own, other = byte(member, i), byte(bound, i)
    if own ~= other then return own and own > other end
  end
  return true
end

-- Counts the members at or above a bound. Redis leaves ZLEXCOUNT unspecified where
-- ZSET scores differ, so the members that share the bound's score are told apart by bisection.
local bounds = {}
local function ahead(key, bound)
  if bound == '' then return call('ZCARD', key) elseif bound == TOP then return 0 end
  local known = bounds[bound]
  if not known then
    local score = string.format('%.0f', rough(bound .. '\0\0\0\0\0\0'))
    known = { score, '(' .. score }
    bounds[bound] = known
  end
  if known[key] then return known[key] end
  local low = call('ZCOUNT', key, known[2], '+inf')
  local high = low + call('ZCOUNT', key, known[1], known[1])
  while low < high do
    local middle = math.floor((low + high) / 2)
    if reaches(call('ZREVRANGE', key, middle, middle)[1], bound) then low = middle + 1 else high = middle end
  end
  known[key] = low
  return low
end

local counts, counted = {}, 0
for i = lastPlayer + 1, lastPlayer + ARGV[5] do
  for k = 4, #KEYS do
    counted = counted + 1
    counts[counted] = ahead(KEYS[k], ARGV[i])
  end
end

local ranges, at = {}, 1
while at <= #ARGV[6] do
  local kind, ranking, n, bound, members
  kind, ranking, n, bound, at = struct.unpack('>BBI4Hc0', ARGV[6], at)
  local key = KEYS[4 + ranking]
  if kind == AFTER then
    local from = ahead(key, bound)
    members = call('ZREVRANGE', key, from, from + n - 1)
  elseif kind == BEFORE then
    local from = ahead(key, bound)
    members = from > 0 and call('ZRANGE', key, -from, math.min(n - from - 1, -1)) or {}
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
