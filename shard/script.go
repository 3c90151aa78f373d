package shard

import (
	"embed"

	"github.com/redis/go-redis/v9"
)

//go:embed lua/*.lua
var luaFiles embed.FS

// A script's first line tells Redis what it does, so that it is refused before it starts, never half way.
const (
	grows    = "#!lua\n"
	frees    = "#!lua flags=allow-oom\n"
	readOnly = "#!lua flags=no-writes\n"
)

var (
	scoreScript    = newScript(grows, "rough", "columns", "commit")
	moderateScript = newScript(frees, "rough", "columns", "commit")
	readScript     = newScript(readOnly, "rough", "read")
	verifyScript   = newScript(readOnly, "rough", "verify")
	scanScript     = newScript(readOnly, "scan")
	watchScript    = newScript(frees, "watch")
	fenceScript    = newScript(frees, "fence")
	defineScript   = newScript(frees, "due", "define")
	jobScript      = newScript(frees, "due", "job")
	noteScript     = newScript(frees, "note")
	ledgerScript   = newScript(frees, "due", "ledger")
)

type script struct{ source, hash string }

func newScript(source string, files ...string) *script {
	for _, name := range files {
		part, err := luaFiles.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		source += string(part)
	}
	return &script{source, redis.NewScript(source).Hash()}
}

// call returns the command that runs the script. Every key it touches must be in keys.
func (s *script) call(tag string, keys []string, args ...any) *command {
	all := append(make([]any, 0, 3+len(keys)+len(args)), "evalsha", s.hash, len(keys))
	for i := range keys {
		all = append(all, &keys[i])
	}
	return &command{tag: tag, script: s, args: append(all, args...)}
}
