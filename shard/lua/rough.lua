-- It is joined to the front of the scripts that use rankings.
-- luacheck: no unused

-- Returns a member's ZSET score: its first 53 bits, which a double holds exactly.
-- That agrees with the members' order, and spares Redis most comparisons of strings.
local function rough(member)
  local high, low = struct.unpack('>I6B', member)
  return high * 32 + (low - low % 8) / 8
end

