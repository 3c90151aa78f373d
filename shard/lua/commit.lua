-- Applies a batch of changes to one partition, at most once. shard/batch.go packs it and reads the reply.
-- Scripts do not roll back, so everything is decided in memory before the first write.
--
-- KEYS    state, token, bans, datasets;
--         for each dataset: players, seen, log, and a ranking for each declared region;
--         then one key for each idempotency id
-- ARGV    1 header, 2 changes, 3 the batch's name in the log, 4 the board's version,
--         5 id window in ms, 6 now in ms if activity is noted, else '';
--         for each dataset: its name, a count, and so many players
-- Result  the outcomes, packed; or STALE, WIDEN or SUPERSEDED with nothing applied
-- luacheck: read globals byte sub pack parse compare add

local STALE, WIDEN, SUPERSEDED = 1, 2, 3
local SET, INCR, ONCE, REMOVE, EXPIRE, BAN, UNBAN = 2, 3, 4, 5, 6, 7, 9 -- 1 is best, 8 restore
local APPLIED, BANNED, OVERFLOW, DUPLICATE, ID_CONFLICT = '\0', '\1', '\2', '\3', '\4'
local CHANGED, ECHO, HIDDEN = 1, 2, 128
local call, char, concat = redis.call, string.char, table.concat
local STATE, TOKEN, BANS, DATASETS = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local TOKEN_MS = '600000'

local sequence, earlierWins, datasetCount, columns, regions = parse('>I6BBBc0Hc0', ARGV[1])
earlierWins, columns = earlierWins == 1, { byte(columns, 1, -1) }
local changes, now = ARGV[2], ARGV[6]

local token = call('GET', TOKEN)
if token then
  local last = parse('>I6', token)
  if last > sequence then return SUPERSEDED end
  if last == sequence then
    call('PEXPIRE', TOKEN, TOKEN_MS) -- gives WAIT a write to follow
    return sub(token, 7)
  end
end

local state = call('HMGET', STATE, 'version', 'bans', 'metadata')
if not state[1] or tonumber(state[1]) > tonumber(ARGV[4]) then return STALE end

-- Load each dataset's records: a region, the key's size plus HIDDEN, the key, metadata.
local datasets, nextKey, nextArg = {}, 5, 7
for d = 1, datasetCount do
  local from, to = nextArg + 2, nextArg + 1 + ARGV[nextArg + 1]
  datasets[d] = {
    name = ARGV[nextArg], keys = nextKey, from = from - 1, edited = {}, active = {},
    stored = call('HMGET', KEYS[nextKey], unpack(ARGV, from, to)), cursor = 0,
  }
  nextKey, nextArg = nextKey + 3 + #regions, to + 1
end
local ids, newIds = {}, {}
if nextKey <= #KEYS then
  for i, id in ipairs(call('MGET', unpack(KEYS, nextKey))) do ids[KEYS[nextKey + i - 1]] = id end
end

-- Returns the record after a score, or nil on overflow, and whether it has the metadata just sent.
local function score(op, old, region, key, metadata)
  if not old then return char(region, #key) .. key .. metadata, metadata ~= '' end
  local size = byte(old, 2) % HIDDEN
  local oldKey = sub(old, 3, 2 + size)
  if op == INCR then
    key = add(oldKey, key, columns, earlierWins)
    if not key then return nil end
  else
    local better = op == ONCE and -1 or compare(key, oldKey, columns)
    if op ~= SET and better <= 0 then
      key, metadata = oldKey, ''
    elseif better == 0 then
      key = oldKey
    end
  end
  local sent = metadata ~= ''
  if not sent and #old > 2 + size then metadata = sub(old, 3 + size) end
  return char(region, #key) .. key .. metadata, sent
end

-- Returns the record after any other change, or false if there is none.
local function moderate(op, old, condition, dataset, player)
  if op == EXPIRE then
    local seen = call('ZSCORE', KEYS[dataset.keys + 1], player)
    if dataset.active[player] or seen and tonumber(seen) > tonumber(condition) then return old end
    dataset.active[player] = false
    return false
  end
  if not old then return false end
  local size = byte(old, 2) % HIDDEN
  if op ~= REMOVE then return char(byte(old), op == BAN and size + HIDDEN or size) .. sub(old, 3) end
  if condition ~= '' and condition ~= sub(old, 3, 2 + size) then return old end
  dataset.active[player] = false
  return false
end

local reply, replied, bans, hasMetadata = {}, 0, {}, false
local targeted, olds, news, echoes, shapes = {}, {}, {}, {}, {}
local at = 1
while at <= #changes do
  local op, region, targets, key, player, metadata, idIndex, id
  op, region, targets, key, player, metadata, idIndex, id, at = parse('>BBBc0Bc0Hc0Hc0HBc0', changes, at)
  local idKey, refusal, outcome = idIndex > 0 and KEYS[nextKey + idIndex - 1], nil, APPLIED
  local repeated = idKey and ids[idKey]
  if repeated then
    -- An id holds 8 bytes that stand for the content, then when its score was earned.
    outcome = DUPLICATE .. sub(repeated, 9)
    if sub(repeated, 1, 8) ~= sub(id, 1, 8) then refusal = ID_CONFLICT end
  elseif op == BAN or op == UNBAN then
    bans[player] = op == BAN
  elseif op < REMOVE then
    local banned = bans[player]
    if banned == nil and state[2] then banned = call('ZSCORE', BANS, player) end
    if banned then refusal = BANNED end
  end
  for t = 1, #targets do
    local dataset = datasets[byte(targets, t)]
    targeted[t] = dataset
    dataset.cursor = dataset.cursor + 1
    local old = dataset.edited[player]
    if old == nil then old = dataset.stored[dataset.cursor] end
    olds[t], echoes[t] = old, false
    if repeated or refusal then
      news[t] = old
    elseif op >= REMOVE then
      news[t] = moderate(op, old, key, dataset, player)
    else
      news[t], echoes[t] = score(op, old, region, key, metadata)
      if not news[t] then refusal = OVERFLOW end
    end
  end
  replied = replied + 1
  reply[replied] = refusal or outcome
  if not refusal then
    for t = 1, #targets do
      local dataset, new = targeted[t], news[t]
      if new ~= olds[t] then dataset.edited[player] = new end
      if now ~= '' and op < REMOVE and not repeated then dataset.active[player] = true end
      -- The reply is stored and replicated, so it leaves out metadata that the gateway has or does not need.
      local flags, shown = (new ~= olds[t] and CHANGED or 0) + (echoes[t] and ECHO or 0), new or ''
      if new and (echoes[t] or t > 1) then shown = sub(new, 1, 2 + byte(new, 2) % HIDDEN) end
      local shape = #shown * 4 + flags
      shapes[shape] = shapes[shape] or pack('>BH', flags, #shown)
      reply[replied + 1], reply[replied + 2], replied = shapes[shape], shown, replied + 2
    end
    hasMetadata = hasMetadata or metadata ~= ''
    if idKey and not repeated and #targets > 0 then ids[idKey], newIds[idKey] = id, id end
  end
end

-- Returns the region and member under which a record is listed, if it is.
local function listing(record, player)
  if not record then return nil end
  local region, size = byte(record, 1, 2)
  if size < HIDDEN then return region, sub(record, 3, 2 + size) .. player end
end

-- Reduce each dataset to its net change, so that many writes to one player cost one.
local declared = {}
for i = 1, #regions do declared[byte(regions, i)] = 2 + i end
for _, dataset in ipairs(datasets) do
  local edited, stored, from = dataset.edited, dataset.stored, dataset.from
  local sets, setCount, deletes, adds, removes = {}, 0, {}, {}, {}
  for i = 1, #stored do
    local player = ARGV[from + i]
    local new = edited[player]
    if new ~= nil then
      edited[player] = nil
      local oldRegion, oldMember = listing(stored[i], player)
      local region, member = listing(new, player)
      if oldMember ~= member or oldRegion ~= region then
        if oldRegion then
          if not declared[oldRegion] then return WIDEN end
          local list = removes[oldRegion]
          if list then list[#list + 1] = oldMember else removes[oldRegion] = { oldMember } end
        end
        if region then
          if not declared[region] then return WIDEN end
          local list = adds[region]
          if list then
            local size = #list
            list[size + 1], list[size + 2] = '0', member
          else
            adds[region] = { '0', member }
          end
        end
      end
      if new then
        sets[setCount + 1], sets[setCount + 2], setCount = player, new, setCount + 2
        dataset.grew = dataset.grew or not stored[i]
      else
        deletes[#deletes + 1] = player
      end
    end
  end
  dataset.sets, dataset.deletes, dataset.adds, dataset.removes = sets, deletes, adds, removes
end

-- Write. Add before removing: a key that empties while its slot migrates cannot be touched again.
local function each(command, key, list)
  if #list > 0 then call(command, key, unpack(list)) end
end

local function log(key, dataset)
  local fields = { ARGV[3], '' }
  for region, list in pairs(dataset.removes) do
    fields[#fields + 1] = char(0, region)
    fields[#fields + 1] = concat(list, '\0')
  end
  for region, list in pairs(dataset.adds) do
    fields[#fields + 1] = char(1, region)
    fields[#fields + 1] = concat(list, '\0')
  end
  -- Keep fewer entries when they are large.
  local keep = #dataset.stored > 64 and '256' or '4096'
  if #fields > 2 then call('XADD', key, 'MAXLEN', '~', keep, '*', unpack(fields)) end
end

for _, dataset in ipairs(datasets) do
  local keys = dataset.keys
  for region, list in pairs(dataset.adds) do call('ZADD', KEYS[keys + declared[region]], unpack(list)) end
  for region, list in pairs(dataset.removes) do call('ZREM', KEYS[keys + declared[region]], unpack(list)) end
  each('HSET', KEYS[keys], dataset.sets)
  each('HDEL', KEYS[keys], dataset.deletes)
  if next(dataset.active) then
    local seen, gone = {}, {}
    for player, active in pairs(dataset.active) do
      if active then
        seen[#seen + 1] = now
        seen[#seen + 1] = player
      else
        gone[#gone + 1] = player
      end
    end
    each('ZADD', KEYS[keys + 1], seen)
    each('ZREM', KEYS[keys + 1], gone)
  end
  if dataset.grew then call('SADD', DATASETS, dataset.name) end
  if call('EXISTS', KEYS[keys + 2]) == 1 then log(KEYS[keys + 2], dataset) end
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
reply = concat(reply)
call('SET', TOKEN, sub(ARGV[1], 1, 6) .. reply, 'PX', TOKEN_MS)
return reply
