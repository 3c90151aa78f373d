#!/bin/sh
# Usage: redis-node.sh N [REDIS OPTION...]
# Runs node N of six in its container, as redis-N:700N, with the password in REDISCLI_AUTH.
#
# Each node has its own port so that a stale address can only fail. With one port,
# a replica could sync from whichever node had been given its primary's old address.
set -eu
me=$1
shift
cd /data

# follows N ADDRESS: node N is this node's replica, and has synced with it since it started.
follows() {
	info=$(timeout 2 redis-cli -h "$2" -p "700$1" info replication 2>/dev/null) &&
		echo "$info" | grep -q "^master_port:700$me" &&
		! echo "$info" | grep -q '^master_link_down_since_seconds:-1'
}

if [ -s nodes.conf ]; then
	# Valkey 8.1 can save a replica with a shard id other than its primary's, and then refuses its own file.
	awk 'NR == FNR { if (match($2, /shard-id=[0-9a-f]+/)) shard[$1] = substr($2, RSTART, RLENGTH); next }
		$4 in shard { sub(/shard-id=[0-9a-f]+/, shard[$4]) } 1' nodes.conf nodes.conf >nodes.aligned
	mv nodes.aligned nodes.conf

	for n in 1 2 3 4 5 6; do
		# A peer that is not up yet will find this node when it starts.
		address=$(timeout 2 getent hosts "redis-$n" | awk '{print $1; exit}')
		[ -n "$address" ] || continue
		sed -i "s/ [^ ]*:700$n@/ $address:700$n@/" nodes.conf

		# After a crash the AOF may lack the last acknowledged writes. The replica
		# has them, so it must be primary before this node returns.
		tries=0
		while [ "$n" != "$me" ] && [ $((tries += 1)) -le 60 ] && follows "$n" "$address"; do
			timeout 2 redis-cli -h "$address" -p "700$n" cluster failover force || true
			sleep 0.5
		done
	done
fi

# The settings go through standard input to keep the password off the command line.
password=$(printf %s "$REDISCLI_AUTH" | sed 's/["\\]/\\&/g')
exec redis-server - "$@" <<CONFIG
port 700$me
unixsocket /tmp/redis.sock
requirepass "$password"
masterauth "$password"
cluster-enabled yes
cluster-announce-ip $(hostname -i | awk '{print $1}')
cluster-node-timeout 3000
cluster-require-full-coverage no
cluster-allow-replica-migration no
appendonly yes
save ""
maxmemory-policy noeviction
repl-diskless-sync-delay 0
auto-aof-rewrite-min-size 512mb
shutdown-on-sigterm nosave force
CONFIG
