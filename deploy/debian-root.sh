#!/usr/bin/env bash
# Prints the path of a small Debian 13 root holding Redis 8, Valkey and Compose 2,
# building it on first use. Its host-bin folder runs each of them on this machine.
set -euo pipefail
here=$(dirname "$0")
root=${RANKGATE_CACHE_DIR:-/var/cache/rankgate}/debian-13-$(cksum <"$0" | cut -d' ' -f1)

if [ ! -d "$root" ]; then
	if [ "$(uname)" != Linux ] || [ "$(id -u)" != 0 ]; then
		echo "Building a Debian root needs Linux and root; run: sudo $0" >&2
		exit 1
	fi
	mkdir -p "$(dirname "$root")"
	exec 9>"$root.lock"
	flock 9
fi
if [ ! -d "$root" ]; then
	"$here/need.sh" debootstrap >&2
	echo "Building a Debian 13 root in $root" >&2
	work=$(mktemp -d "$root.XXXXXX")
	trap 'rm -rf --one-file-system "$work"' EXIT
	chmod 755 "$work"
	if ! debootstrap --variant=minbase --include=redis-tools,valkey-tools,ca-certificates,iproute2,docker-compose \
		trixie "$work" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >"$root.log" 2>&1; then
		tail "$root.log" >&2
		exit 1
	fi
	rm -rf "$work"/var/cache/apt/archives/*.deb "$work"/var/lib/apt/lists/* "$work"/usr/share/{doc,locale,man}
	chroot "$work" install -d -o redis -g redis /data

	loader=$(cd "$work" && echo usr/lib/*-linux-gnu/ld-linux-*)
	mkdir "$work/host-bin"
	for name in redis valkey; do
		# The server packages hold only this link and a system service.
		ln -s "$name-check-rdb" "$work/usr/bin/$name-server"
	done
	for path in usr/bin/redis-server usr/bin/valkey-server usr/libexec/docker/cli-plugins/docker-compose; do
		# exec, so that signals sent to the wrapper reach the program.
		printf '#!/bin/sh\nexec "%s" --library-path "%s" "%s" "$@"\n' \
			"$root/$loader" "$root/$(dirname "$loader")" "$root/$path" >"$work/host-bin/${path##*/}"
	done
	chmod 755 "$work"/host-bin/*
	mv "$work" "$root"
fi
echo "$root"
