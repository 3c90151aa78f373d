-- Checks one step of a dataset's records, or of one ranking, against the other at one instant,
-- so that a write cannot look like damage.
--
-- KEYS    state, bans, datasets, players, then a ranking for each region
-- ARGV    1 the board's version, 2 the dataset, 3 the number of columns,
--         4 the region whose ranking to walk, or -1 for the records, 5 a cursor; or '' and then players
-- Result  { the next cursor, the players whose records were read, pairs of a flaw and a player,
--           and after the last of the records, 1 if as many are shown as there are members }
--         or 1 if the version is stale
-- luacheck: read globals rough

local MALFORMED, UNLISTED, ORPHANED, SHOWN, HIDDEN_UNBANNED, UNREGISTERED = 1, 2, 3, 4, 5, 6
local HIDDEN, STEP, MAX_BANS = 128, 200, 2000
local call, byte, sub = redis.call, string.byte, string.sub
local BANS, PLAYERS = KEYS[2], KEYS[4]
local columns, walked = tonumber(ARGV[3]), tonumber(ARGV[4])

local version = call('HGET', KEYS[1], 'version')
if not version or tonumber(version) > tonumber(ARGV[1]) then return 1 end

local players, flaws = {}, {}
local function flag(flaw, player)
  flaws[#flaws + 1] = flaw
  flaws[#flaws + 1] = player
end

-- Returns the size of the key that text starts with, or nil. board/member.go has the layout.
local function keySize(text)
  local size = 0
  for column = 1, columns + 1 do
    if column > columns then size = size + 7 end
    local head = byte(text, size + 1)
    if not head or head < 119 or head > 136 then return nil end
    size = size + 1 + (head >= 128 and head - 128 or 127 - head)
  end
  return size <= #text and size or nil
end

local anyBans = call('EXISTS', BANS) == 1
local function checkRecord(player, record)
  players[#players + 1] = player
  local region, size = byte(record, 1, 2)
  if not size or not KEYS[5 + region] or keySize(sub(record, 3, 2 + HIDDEN)) ~= size % HIDDEN then
    return flag(MALFORMED, player)
  end
  local banned = anyBans and call('ZSCORE', BANS, player)
  if size >= HIDDEN then
    if not banned then flag(HIDDEN_UNBANNED, player) end
    return
  end
  if banned then flag(SHOWN, player) end
  local member = sub(record, 3, 2 + size) .. player
  local score = call('ZSCORE', KEYS[5 + region], member)
  if not score then
    flag(UNLISTED, player)
  elseif tonumber(score) ~= rough(member) then
    flag(MALFORMED, player)
  end
end

local function checkMember(member)
  local size = keySize(member)
  if not size then return flag(MALFORMED, '') end
  local player = sub(member, size + 1)
  local record = call('HGET', PLAYERS, player) or ''
  if sub(record, 1, 2 + size) ~= string.char(walked, size) .. sub(member, 1, size) then flag(ORPHANED, player) end
end

local function countsAgree()
  if call('ZCARD', BANS) > MAX_BANS then return false end
  local surplus = call('HLEN', PLAYERS)
  for _, player in ipairs(call('ZRANGE', BANS, 0, -1)) do
    if (byte(call('HGET', PLAYERS, player) or '', 2) or 0) >= HIDDEN then surplus = surplus - 1 end
  end
  for k = 5, #KEYS do surplus = surplus - call('ZCARD', KEYS[k]) end
  return surplus == 0
end

if ARGV[5] == '' then
  for i = 6, #ARGV do
    local record = call('HGET', PLAYERS, ARGV[i])
    if record then checkRecord(ARGV[i], record) end
  end
  return { '0', players, flaws, false }
end

local step, check, even
if walked < 0 then
  step, check = call('HSCAN', PLAYERS, ARGV[5], 'COUNT', STEP), checkRecord
  if step[1] == '0' then
    if call('EXISTS', PLAYERS) == 1 and call('SISMEMBER', KEYS[3], ARGV[2]) == 0 then flag(UNREGISTERED, '') end
    even = countsAgree()
  end
else
  step, check = call('ZSCAN', KEYS[5 + walked], ARGV[5], 'COUNT', STEP), checkMember
end
for i = 1, #step[2], 2 do check(step[2][i], step[2][i + 1]) end
return { step[1], players, flaws, even or false }
