-- Applies a batch of changes to one partition, at most once. shard/pack.go packs it and outcome.go reads the reply.
-- Scripts do not roll back, so everything is decided in memory before the first write.
--
-- KEYS    state, token, bans, datasets;
--         for each dataset: players, seen, log, and a ranking for each declared region;
--         then one key for each idempotency id
-- ARGV    1 header, 2 changes, 3 the batch's name in the log, 4 the board's version,
--         5 id window in ms, 6 now in ms if activity is noted, else '';
--         then the player of each slot, dataset by dataset; then the datasets' names
-- Result  the batch's number and the outcomes, packed; or STALE, WIDEN or SUPERSEDED with nothing applied
--
-- A slot is one player in one dataset. It holds a record: a region, the key's size plus HIDDEN, the key, metadata.
-- luacheck: read globals rough byte sub pack parse compare add

local STALE, WIDEN, SUPERSEDED = 1, 2, 3
local SET, INCR, ONCE, REMOVE, EXPIRE, BAN, UNBAN = 2, 3, 4, 5, 6, 7, 9 -- 1 is best, 8 restore
local APPLIED, BANNED, OVERFLOW, DUPLICATE, ID_CONFLICT = '\0', '\1', '\2', '\3', '\4'
local CHANGED, ECHO, HIDDEN, UNLISTED = 1, 2, 128, '\0\128'
local DETAILS, FORMER, HIDING = 1, 2, 4
local call, char, concat, unpack = redis.call, string.char, table.concat, unpack
local KEYS, ARGV = KEYS, ARGV
local STATE, TOKEN, BANS, DATASETS = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local TOKEN_MS, PLAYER = '600000', 6

local sequence, earlierWins, columns, regions, lasts = parse('>I6BBc0Hc0Hc0', ARGV[1])
earlierWins, columns = earlierWins == 1, { byte(columns, 1, -1) }
local changes, now = ARGV[2], ARGV[6]

local token = call('GET', TOKEN)
if token then
  local last = parse('>I6', token)
  if last > sequence then return SUPERSEDED end
  if last == sequence then
    call('PEXPIRE', TOKEN, TOKEN_MS) -- gives WAIT a write to follow
    return token
  end
end

local state = call('HMGET', STATE, 'version', 'bans', 'metadata')
if not state[1] or state[1] ~= ARGV[4] and tonumber(state[1]) > tonumber(ARGV[4]) then return STALE end

local datasets, stored, nextKey = {}, {}, 5
for d = 1, #lasts / 2 do
  local first, last = #stored + 1, parse('>H', lasts, 2 * d - 1)
  local found = call('HMGET', KEYS[nextKey], unpack(ARGV, PLAYER + first, PLAYER + last))
  if d == 1 then stored = found else for slot = first, last do stored[slot] = found[slot - first + 1] end end
  datasets[d] = {
    keys = nextKey, first = first, last = last, sets = {}, adds = {}, removes = {}, edits = false, grew = false,
  }
  nextKey = nextKey + 3 + #regions
end
-- active is true for a slot whose player has just scored, and false for one who has left.
local records, active, ids, newIds, bans = { unpack(stored) }, {}, {}, {}, {}
if nextKey <= #KEYS then
  for i, id in ipairs(call('MGET', unpack(KEYS, nextKey))) do ids[KEYS[nextKey + i - 1]] = id end
end

-- Returns the record after a score, or nil on overflow, and whether it has the metadata just sent.
local function score(op, old, region, from, to, metadata)
  if not old then return char(region, to - from + 1) .. sub(changes, from, to) .. metadata, metadata ~= '' end
  local last, key = 2 + byte(old, 2) % HIDDEN, false
  if op == INCR then
    key = add(old, 3, last, changes, from, to, columns, earlierWins)
    if key == nil then return nil end
  else
    local better = op == ONCE and -1 or compare(changes, from, old, 3, columns)
    if op ~= SET and better <= 0 then
      metadata = ''
    elseif better ~= 0 then
      key = sub(changes, from, to)
    end
  end
  local sent = metadata ~= ''
  if not sent and #old > last then metadata = sub(old, last + 1) end
  key = key or sub(old, 3, last)
  return char(region, #key) .. key .. metadata, sent
end

-- Returns the record after any other change, or false if there is none.
local function moderate(op, old, condition, slot)
  -- A banned player cannot score, so their time starts again until the ban is lifted.
  if op ~= REMOVE and old and byte(old, 2) >= HIDDEN and now ~= '' then active[slot] = true end
  if op == EXPIRE then
    local d = 1
    while datasets[d].last < slot do d = d + 1 end
    local seen = call('ZSCORE', KEYS[datasets[d].keys + 1], ARGV[PLAYER + slot])
    if active[slot] or seen and tonumber(seen) > tonumber(condition) then return old end
    active[slot] = false
    return false
  end
  if not old then return false end
  local size = byte(old, 2) % HIDDEN
  if op ~= REMOVE then return char(byte(old), op == BAN and size + HIDDEN or size) .. sub(old, 3) end
  if condition ~= '' and condition ~= sub(old, 3, 2 + size) then return old end
  active[slot] = false
  return false
end

local reply, replied, hasMetadata = { sub(ARGV[1], 1, 6) }, 1, false
local slots, olds, shapes = { 0 }, { false }, {}
local at, size = 1, #changes
while at <= size do
  local op, region, targets, keySize, extras, slot, from = parse('>BBBBBH', changes, at)
  local to = from + keySize - 1
  local player, metadata, idIndex, id = ARGV[PLAYER + slot], '', 0, nil
  slots[1], at = slot, to + 1
  for t = 2, targets do slots[t], at = parse('>H', changes, at) end
  if extras % 2 == DETAILS then player, metadata, idIndex, id, at = parse('>Hc0Hc0HBc0', changes, at) end
  local idKey, refusal, outcome = idIndex > 0 and KEYS[nextKey + idIndex - 1], nil, replied + 1
  local repeated, banned = idKey and ids[idKey], nil
  reply[outcome], replied = APPLIED, outcome
  if repeated then
    -- An id holds 8 bytes that stand for the content, then the times that picked its periods.
    reply[outcome] = DUPLICATE .. sub(repeated, 9)
    if sub(repeated, 1, 8) ~= sub(id, 1, 8) then refusal = ID_CONFLICT end
  elseif op == BAN or op == UNBAN then
    bans[player] = op == BAN
  elseif op < REMOVE then
    banned = bans[player]
    if banned == nil and state[2] then banned = call('ZSCORE', BANS, player) end
    if banned and extras < HIDING then refusal = BANNED end
  end
  for t = 1, refusal and 0 or targets do
    slot = slots[t]
    local old = records[slot]
    local new, echo = old, false
    if op >= REMOVE then
      new = moderate(op, old, sub(changes, from, to), slot)
    elseif not repeated then
      new, echo = score(op, old, region, from, to, metadata)
      if banned and new then new = moderate(BAN, new) end
    end
    if new == nil then
      for undone = 1, t - 1 do records[slots[undone]] = olds[undone] end
      refusal = OVERFLOW
      break
    end
    olds[t], records[slot] = old, new
    if extras % HIDING >= FORMER then
      local former = old and sub(old, 1, 2 + byte(old, 2) % HIDDEN) or ''
      reply[replied + 1], replied = pack('>BHc0', 0, #former, former), replied + 1
    end
    -- The reply is stored and replicated, so it leaves out metadata that the gateway has or does not need.
    local flags, shown = (new ~= old and CHANGED or 0) + (echo and ECHO or 0), new or ''
    if new and (echo or t > 1) then shown = sub(new, 1, 2 + byte(new, 2) % HIDDEN) end
    local shape = #shown * 4 + flags
    if not shapes[shape] then shapes[shape] = pack('>BH', flags, #shown) end
    reply[replied + 1], reply[replied + 2], replied = shapes[shape], shown, replied + 2
  end
  if refusal then
    reply[outcome], replied = refusal, outcome
  elseif op < REMOVE and not repeated then
    if now ~= '' then for t = 1, targets do active[slots[t]] = true end end
    hasMetadata = hasMetadata or metadata ~= ''
    if idKey and targets > 0 then ids[idKey], newIds[idKey] = id, id end
  end
end

-- Returns a record without its metadata, and the region and member under which it is listed; or just UNLISTED.
local function listing(record, player)
  if not record then return UNLISTED end
  local region, keySize = byte(record, 1, 2)
  if keySize >= HIDDEN then return UNLISTED end
  if #record > 2 + keySize then record = sub(record, 1, 2 + keySize) end
  return record, region, sub(record, 3) .. player
end

-- Reduce each slot to its net change, so that many writes to one player cost one.
-- The nils give a list room to grow.
local declared = {}
for i = 1, #regions do declared[byte(regions, i)] = 2 + i end
for d = 1, #datasets do
  local dataset = datasets[d]
  local sets, setCount, adds, removes = dataset.sets, 0, dataset.adds, dataset.removes
  local edits, editCount = call('EXISTS', KEYS[dataset.keys + 2]) == 1 and {}, 0
  for slot = dataset.first, dataset.last do
    local old, new = stored[slot], records[slot]
    if new ~= old then
      local player = ARGV[PLAYER + slot]
      local before, oldRegion, oldMember = listing(old, player)
      local after, region, member = listing(new, player)
      if before ~= after then
        if oldRegion then
          if not declared[oldRegion] then return WIDEN end
          local list = removes[oldRegion]
          if list then list[#list + 1] = oldMember else removes[oldRegion] = { oldMember, nil, nil, nil } end
        end
        if region then
          if not declared[region] then return WIDEN end
          local list = adds[region]
          if list then
            local count = #list
            list[count + 1], list[count + 2] = rough(member), member
          else
            adds[region] = { rough(member), member, nil, nil, nil, nil, nil, nil }
          end
        end
        if edits then
          edits[editCount + 1], edits[editCount + 2], edits[editCount + 3] = before, after, player
          editCount = editCount + 3
        end
      end
      if new then
        sets[setCount + 1], sets[setCount + 2], setCount = player, new, setCount + 2
        if not old then dataset.grew = true end
      else
        dataset.deletes = dataset.deletes or {}
        dataset.deletes[#dataset.deletes + 1] = player
      end
    end
  end
  dataset.edits = editCount > 0 and edits
end

local function each(command, key, list)
  if list and #list > 0 then call(command, key, unpack(list)) end
end

for d = 1, #datasets do
  local dataset = datasets[d]
  local keys, removes = dataset.keys, dataset.removes
  -- The records that were just read are still in the processor's cache.
  each('HSET', KEYS[keys], dataset.sets)
  each('HDEL', KEYS[keys], dataset.deletes)
  -- Add before removing: a key that empties while its slot migrates cannot be touched again.
  for region, list in pairs(dataset.adds) do
    each('ZADD', KEYS[keys + declared[region]], list)
    each('ZREM', KEYS[keys + declared[region]], removes[region])
    removes[region] = nil
  end
  for region, list in pairs(removes) do each('ZREM', KEYS[keys + declared[region]], list) end
  if next(active) then
    local seen, gone = {}, {}
    for slot = dataset.first, dataset.last do
      if active[slot] then
        seen[#seen + 1] = now
        seen[#seen + 1] = ARGV[PLAYER + slot]
      elseif active[slot] == false then
        gone[#gone + 1] = ARGV[PLAYER + slot]
      end
    end
    each('ZADD', KEYS[keys + 1], seen)
    each('ZREM', KEYS[keys + 1], gone)
  end
  if dataset.grew then call('SADD', DATASETS, ARGV[PLAYER + #stored + d]) end
  if dataset.edits then
    -- Keep fewer entries when they are large.
    local keep = dataset.last - dataset.first >= 64 and '256' or '4096'
    call('XADD', KEYS[keys + 2], 'MAXLEN', '~', keep, '*', ARGV[3], concat(dataset.edits, '\0'))
  end
end
if next(bans) then
  local lifted = {}
  for player, banned in pairs(bans) do
    if banned then
      call('ZADD', BANS, '0', player)
      call('HSET', STATE, 'bans', '1')
    else
      lifted[#lifted + 1] = player
    end
  end
  each('ZREM', BANS, lifted)
end
for key, id in pairs(newIds) do call('SET', key, id, 'PX', ARGV[5]) end
if hasMetadata and not state[3] then call('HSET', STATE, 'metadata', '1') end
if state[1] ~= ARGV[4] then call('HSET', STATE, 'version', ARGV[4]) end
reply = concat(reply, '', 1, replied)
call('SET', TOKEN, reply, 'PX', TOKEN_MS)
return reply
