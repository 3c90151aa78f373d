#!/bin/sh
# Usage: need.sh TOOL...
# Installs each missing tool with apt-get or Homebrew, and says so.
set -eu

have() { command -v "$1" >/dev/null 2>&1; }

present() {
	case $1 in
	chromium) have chromium || have chromium-browser || have google-chrome ||
		[ -d "/Applications/Google Chrome.app" ] || [ -d /Applications/Chromium.app ] ;;
	debootstrap) have debootstrap || [ -x /usr/sbin/debootstrap ] ;;
	*) have "$1" ;;
	esac
}

# package TOOL MANAGER prints the package that holds the tool.
package() {
	case $1/$2 in
	redis-server/brew) echo redis ;;
	chromium/brew) echo google-chrome ;;
	luacheck/apt-get) echo lua-check ;;
	promtool/*) echo prometheus ;;
	dpkg-deb/*) echo dpkg ;;
	*) echo "$1" ;;
	esac
}

# The prometheus package would start a server, so take the one program that we need out of it.
install_promtool() {
	from=prometheus
	! apt-cache show promtool 2>/dev/null | grep -q '^Package:' || from=promtool
	work=$(mktemp -d)
	(cd "$work" && apt-get download -qq $from 2>/dev/null && dpkg-deb -x ./*.deb .)
	$sudo install "$work/usr/bin/promtool" /usr/local/bin/promtool
	rm -rf "$work"
}

manager=apt-get
[ "$(uname)" != Darwin ] || manager=brew

missing='' packages=''
for tool; do
	if ! present "$tool"; then
		missing="$missing $tool"
		packages="$packages $(package "$tool" $manager)"
	fi
done
[ -n "$missing" ] || exit 0

sudo=''
[ $manager = brew ] || [ "$(id -u)" = 0 ] || sudo=sudo
if ! have $manager || ! have "${sudo:-sh}"; then
	echo "Missing:$missing. Installing needs $manager${sudo:+ and sudo}; install them another way and run this again." >&2
	exit 1
fi

echo "Missing:$missing. Installing with ${sudo:+sudo }$manager."
# shellcheck disable=SC2086 # $packages is a list.
if [ $manager = brew ]; then
	brew install $packages
else
	# One unreachable source fails the update, yet the others may have what we need.
	$sudo apt-get update -qq || true
	case "$packages " in
	*" prometheus "*)
		install_promtool
		packages=$(echo "$packages" | sed 's/ prometheus//')
		;;
	esac
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 $packages
fi
