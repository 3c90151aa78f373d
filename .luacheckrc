-- Redis runs Lua 5.1 with these globals, and refuses scripts that make their own.
std = "lua51"
read_globals = { "redis", "KEYS", "ARGV", "bit", "cjson", "cmsgpack", "struct" }
max_line_length = 140
