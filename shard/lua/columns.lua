-- Arithmetic on the keys that board/member.go defines. It is joined to the front of commit.lua.
-- Lua's numbers are doubles, so an int64 is a signed high half and an unsigned low half.
-- A key is read where it lies, since making a string costs more than all of this.
-- luacheck: no unused

local byte, sub, pack, parse = string.byte, string.sub, struct.pack, struct.unpack
local HALF = 4294967296
-- By size: the head byte, then the bytes of each half.
local LAYOUT = { [0] = '>BI0I0', '>BI0I1', '>BI0I2', '>BI0I3', '>BI0I4', '>BI1I4', '>BI2I4', '>BI3I4', '>BI4I4' }
-- The same, and then the time that follows a key's last column.
local TIMED = {
  [0] = '>xI0I0I3I4', '>xI0I1I3I4', '>xI0I2I3I4', '>xI0I3I3I4', '>xI0I4I3I4',
  '>xI1I4I3I4', '>xI2I4I3I4', '>xI3I4I3I4', '>xI4I4I3I4',
}

-- Returns a column's halves, where it ends and, if it is the last, the halves of the time.
local function decode(text, at)
  local head = byte(text, at)
  local size = head >= 128 and head - 128 or 127 - head
  local high, low, atHigh, atLow = parse(TIMED[size], text, at)
  if head < 128 then
    if size >= 4 then high = high - 256 ^ (size - 4) else high, low = -1, low - 256 ^ size + HALF end
  end
  return high, low, at + 1 + size, atHigh, atLow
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

-- Positive if the columns at atA in a are better than those at atB in b, and 0 if they tie.
-- Lua's < on strings follows the locale.
local function compare(a, atA, b, atB, columns)
  for _ = 1, #columns do
    local highA, lowA, highB, lowB
    highA, lowA, atA = decode(a, atA)
    highB, lowB, atB = decode(b, atB)
    if highA ~= highB then return highA - highB end
    if lowA ~= lowB then return lowA - lowB end
  end
  return 0
end

-- Adds the key that spans atStep to stepEnd in step to the one in old. Returns the new key, false if it is
-- the old one, or nil on overflow. columns has a 1 for each complemented column, because ~a + ~b + 1 = ~(a + b).
local function add(old, atOld, oldEnd, step, atStep, stepEnd, columns, earlierWins)
  local sum, moved, later = '', false, 0
  for column = 1, #columns do
    local highOld, lowOld, high, low, atHighOld, atLowOld, atHigh, atLow
    highOld, lowOld, atOld, atHighOld, atLowOld = decode(old, atOld)
    high, low, atStep, atHigh, atLow = decode(step, atStep)
    high, low = high + highOld, low + lowOld + columns[column]
    if low >= HALF then high, low = high + 1, low - HALF end
    if high >= HALF / 2 or high < -HALF / 2 then return nil end
    moved = moved or high ~= highOld or low ~= lowOld
    sum, later = sum .. encode(high, low), (atHigh - atHighOld) * HALF + (atLow - atLowOld)
  end
  if not moved then return false end
  -- A total is reached when the last of its parts is earned, in whatever order they arrive.
  if earlierWins then later = -later end
  return sum .. (later >= 0 and sub(step, atStep, stepEnd) or sub(old, atOld, oldEnd))
end

