#!/bin/sh
# Usage: dist.sh VERSION [OS/ARCH...]
# Builds static binaries, and a .deb of each Linux one, into dist/.
set -eu
cd "$(dirname "$0")/.."
version=$1
shift
[ $# -gt 0 ] || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf dist
mkdir dist

# A Debian version starts with a digit, and "~" sorts before a release.
case $version in
v[0-9]*) deb_version=$(echo "${version#v}" | sed -E 's/-([0-9]+-g)/+\1/; s/-/~/g') ;;
*) deb_version=0.0.0~$(echo "$version" | tr - .) ;;
esac

deb() {
	tree=$work/$2
	mkdir -p "$tree/DEBIAN" "$tree/usr/bin" "$tree/usr/share/doc/rankgate"
	cp "$1" "$tree/usr/bin/rankgate"
	cp LICENSE "$tree/usr/share/doc/rankgate/copyright"
	cp -R docs examples "$tree/usr/share/doc/rankgate/"
	cat >"$tree/DEBIAN/control" <<CONTROL
Package: rankgate
Version: $deb_version
Architecture: $2
Maintainer: The rankgate authors <rankgate@users.noreply.github.com>
Installed-Size: $(du -sk "$tree/usr" | cut -f1)
Depends: redis-server (>= 5:7.0) | valkey-server
Recommends: ca-certificates
Section: database
Priority: optional
Homepage: https://github.com/rankgate/rankgate
Description: exact global and regional leaderboards on Redis Cluster
 An HTTP gateway that ranks players in per-region sorted sets, and its
 command-line client. "rankgate serve" runs its own local Redis Cluster unless
 it is given the address of one.
CONTROL
	dpkg-deb --root-owner-group -Zgzip --build "$tree" "dist/rankgate_${deb_version}_$2.deb"
}

for target; do
	os=${target%/*} arch=${target#*/}
	binary=dist/rankgate-$os-$arch
	echo "Building $binary"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.version=$version" -o "$binary" ./cmd/rankgate
	[ "$os" != linux ] || deb "$binary" "$arch"
done

sum=sha256sum
command -v $sum >/dev/null || sum='shasum -a 256'
(cd dist && $sum rankgate* >SHA256SUMS)
