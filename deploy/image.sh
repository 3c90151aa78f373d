#!/usr/bin/env bash
# Usage: image.sh [--stand-in] redis|go
# Prints the image to use: the one in RANKGATE_REDIS_IMAGE or RANKGATE_GO_IMAGE, else the
# official one, else, where that cannot be pulled, a stand-in built from Debian's packages.
# --stand-in does not try the official one.
set -euo pipefail
cd "$(dirname "$0")/.."

try_official=true
if [ "${1-}" = --stand-in ]; then
	try_official=false
	shift
fi
case ${1-} in
redis) chosen=${RANKGATE_REDIS_IMAGE-} official=redis:8-alpine ;;
go) chosen=${RANKGATE_GO_IMAGE-} official=golang:1.26 ;;
*)
	echo "Usage: $0 [--stand-in] redis|go" >&2
	exit 2
	;;
esac

exists() { docker image inspect "$1" >/dev/null 2>&1; }

# A stand-in that is already here shows that pulling has failed before.
can_pull() { [ -z "$(docker images -q 'rankgate-stand-in/*')" ] && docker pull -q "$1" >&2; }

if [ -z "$chosen" ] && $try_official && { exists "$official" || can_pull "$official"; }; then
	chosen=$official
fi
if [ -n "$chosen" ]; then
	echo "$chosen"
	exit
fi

import_redis() {
	tar -C "$root" --exclude=./usr/libexec/docker -c . |
		docker import -c 'ENV PATH=/usr/sbin:/usr/bin' -c 'WORKDIR /data' - "$image"
}

# This machine's Go, with the gateway's dependencies fetched and compiled, so that
# the Dockerfile builds without a network.
import_go() {
	dependencies=$(CGO_ENABLED=0 go list -deps -f '{{if not (and .Module .Module.Main)}}{{.ImportPath}}{{end}}' ./cmd/rankgate)
	# The caches are kept, so that a new dependency costs only its own compiling.
	GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)" \
		GOMODCACHE="$cache/go/pkg/mod" GOCACHE="$cache/go/cache" CGO_ENABLED=0 \
		xargs go build -trimpath -modcacherw <<<"$dependencies"
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	mkdir -p "$work/usr/local"
	cp -RL "$(go env GOROOT)" "$work/usr/local/go"
	tar -c -C "$root" --exclude=./usr/libexec/docker . -C "$work" ./usr/local/go -C "$cache" ./go |
		docker import -c 'ENV PATH=/usr/local/go/bin:/usr/bin GOPATH=/go GOCACHE=/go/cache GOPROXY=off' - "$image"
}

root=$(deploy/debian-root.sh)
cache=$(dirname "$root")
inputs=$root$(cksum <deploy/image.sh)
if [ "$1" = go ]; then
	inputs+=$(go version)$(go list -deps -f '{{.Module}}' ./cmd/rankgate | sort -u)
fi
image=rankgate-stand-in/$1:$(cksum <<<"$inputs" | cut -d' ' -f1)

exec 9>"$cache/image-$1.lock"
flock 9
if ! exists "$image"; then
	echo "Building $image to stand in for $official" >&2
	outdated=$(docker images --format '{{.Repository}}:{{.Tag}}' "rankgate-stand-in/$1")
	"import_$1" >&2
	xargs -r docker rmi <<<"$outdated" >/dev/null 2>&1 || true # One may still be in use.
fi
echo "$image"
