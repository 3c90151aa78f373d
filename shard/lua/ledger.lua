-- Changes a board's record of settlements. Each action is harmless to repeat.
--
-- KEYS    boards, ledger, winner lists, one list of winners, jobs, moderations
-- ARGV    1 the board's name, 2 its generation as the definition spells it, 3 the action, then its arguments
-- Result  1 if done, 0 if the board is gone or the action's condition failed
-- luacheck: read globals makeDue

local LEDGER, LISTS, WINNERS, JOBS, MODERATIONS = KEYS[2], KEYS[3], KEYS[4], KEYS[5], KEYS[6]
local REMEMBERED = 1024
local actions = {}

-- Notes that a player was taken out of the standings, or with '' that anybody may have entered them.
function actions.moderated(playerField)
  redis.call('HSET', MODERATIONS, redis.call('HINCRBY', LEDGER, 'revision', 1) % REMEMBERED, playerField)
  redis.call('EXPIRE', MODERATIONS, 600, 'NX')
  return 1
end

-- Reports whether a moderation since the revision may have changed the winners.
-- Others do not count, or a steady stream of bans would put settlement off for ever.
local function void(revision)
  local from, to = tonumber(revision) or 0, tonumber(redis.call('HGET', LEDGER, 'revision') or 0)
  if to - from > REMEMBERED then return true end
  for n = from + 1, to do
    local playerField = redis.call('HGET', MODERATIONS, n % REMEMBERED) or ''
    if playerField == '' or redis.call('HEXISTS', WINNERS, playerField) == 1 then return true end
  end
  return false
end

local function discard(list)
  redis.call('UNLINK', WINNERS)
  redis.call('SREM', LISTS, list)
  return 0
end

-- Adds fields to a list of winners that expires unless it is settled. It is
-- known from the start, so that erasure and purging reach one left by a dead gateway.
function actions.draft(revision, list, ...)
  -- A copy that the network delivered late must not touch a settled list.
  if redis.call('TTL', WINNERS) == -1 then return 1 end
  redis.call('SADD', LISTS, list)
  redis.call('HSET', WINNERS, ...)
  redis.call('EXPIRE', WINNERS, 600)
  return void(revision) and discard(list) or 1
end

function actions.settle(revision, period, record, calendar, list, size, delivery, job, now)
  local existing = redis.call('HGET', LEDGER, 'period:' .. period)
  if existing == record then return 1 end
  if existing or void(revision) or redis.call('HLEN', WINNERS) ~= tonumber(size) then return discard(list) end
  redis.call('PERSIST', WINNERS)
  redis.call('HSET', LEDGER, 'period:' .. period, record, 'last:' .. calendar, period)
  if delivery ~= '' then actions.deliver(period, '', delivery, job, now) end
  return 1
end

-- Replaces the state of a period's webhook, if it is still old ('' for any), and makes a job due.
function actions.deliver(period, old, new, job, now)
  local current = redis.call('HGET', LEDGER, 'webhook:' .. period)
  if old ~= '' and current ~= old and current ~= new then return 0 end
  redis.call('HSET', LEDGER, 'webhook:' .. period, new)
  if job ~= '' then makeDue(JOBS, job, now) end
  return 1
end

function actions.blank(playerField, position, row)
  if redis.call('HDEL', WINNERS, playerField) == 1 then
    redis.call('HSET', WINNERS, position, row)
    redis.call('HINCRBY', LEDGER, 'blanked', 1)
  end
  return 1
end

local definition = redis.call('HGET', KEYS[1], ARGV[1])
if not definition or not string.find(definition, ARGV[2], 1, true) then return 0 end
return actions[ARGV[3]](unpack(ARGV, 4))
