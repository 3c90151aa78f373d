-- Arithmetic on the keys that board/member.go defines. It is joined to the front of commit.lua.
-- Lua's numbers are doubles, so an int64 is a signed high half and an unsigned low half.
-- luacheck: no unused

local byte, sub, pack, parse = string.byte, string.sub, struct.pack, struct.unpack
local HALF = 4294967296
-- By size: the head byte, then the bytes of each half.
local LAYOUT = { [0] = '>BI0I0', '>BI0I1', '>BI0I2', '>BI0I3', '>BI0I4', '>BI1I4', '>BI2I4', '>BI3I4', '>BI4I4' }

local function decode(key, at)
  local head = byte(key, at)
  local size = head >= 128 and head - 128 or 127 - head
  local _, high, low, after = parse(LAYOUT[size], key, at)
  if head >= 128 then
    return high, low, after
  elseif size >= 4 then
    return high - 256 ^ (size - 4), low, after
  end
  return -1, low - 256 ^ size + HALF, after
end

local function encode(high, low)
  local top, bottom, size = high, low, 0
  if high < 0 then top, bottom = -1 - high, HALF - 1 - low end
  if top > 0 then size, bottom = 4, top end
  while bottom >= 1 do size, bottom = size + 1, bottom / 256 end
  if high >= 0 then
    return pack(LAYOUT[size], 128 + size, high, low)
  elseif size >= 4 then
    return pack(LAYOUT[size], 127 - size, high + 256 ^ (size - 4), low)
  end
  return pack(LAYOUT[size], 127 - size, 0, low - HALF + 256 ^ size)
end

-- Positive if a's columns are better than b's, and 0 if they tie. Lua's < on strings follows the locale.
local function compare(a, b, columns)
  local at = 1
  for _ = 1, #columns do
    local highA, lowA, after = decode(a, at)
    local highB, lowB = decode(b, at)
    if highA ~= highB then return highA - highB end
    if lowA ~= lowB then return lowA - lowB end
    at = after
  end
  return 0
end

-- Returns the key of old plus step, or nil on overflow. columns has a 1 for each
-- complemented column, because ~a + ~b + 1 = ~(a + b).
local function add(old, step, columns, earlierWins)
  local sum, atOld, atStep, moved = '', 1, 1, false
  for column = 1, #columns do
    local highOld, lowOld, high, low
    highOld, lowOld, atOld = decode(old, atOld)
    high, low, atStep = decode(step, atStep)
    high, low = high + highOld, low + lowOld + columns[column]
    if low >= HALF then high, low = high + 1, low - HALF end
    if high >= HALF / 2 or high < -HALF / 2 then return nil end
    moved = moved or high ~= highOld or low ~= lowOld
    sum = sum .. encode(high, low)
  end
  if not moved then return old end
  -- A total is reached when the last of its parts is earned, in whatever order they arrive.
  local highOld, lowOld = parse('>I3I4', old, atOld)
  local high, low = parse('>I3I4', step, atStep)
  local later = (high - highOld) * HALF + (low - lowOld)
  if earlierWins then later = -later end
  return sum .. (later >= 0 and sub(step, atStep) or sub(old, atOld))
end

