#!/bin/sh
# Joins the six nodes of redis-node.sh into three primaries with a replica each, and
# waits until the replicas have synced. Each step is taken only if it is still to
# do, so this can run again at any time, also after an interruption.
set -eu
nodes='1 2 3 4 5 6'

on() {
	node=$1
	shift
	timeout 10 redis-cli -h "redis-$node" -p "700$node" "$@" | tr -d '\r'
}

# await WHAT COMMAND...: syncing a large replica takes minutes.
await() {
	what=$1
	shift
	deadline=$(($(date +%s) + 600))
	until "$@"; do
		if [ "$(date +%s)" -gt "$deadline" ]; then
			echo "Gave up waiting for $what; see the nodes' logs." >&2
			exit 1
		fi
		sleep 0.2
	done
}

says() {
	pattern=$1
	shift
	on "$@" | grep -Eq "$pattern"
}

knows_all() {
	[ "$(on "$1" cluster nodes | grep -E ' (myself,)?(master|slave) ' | grep -c ' connected')" -ge 6 ]
}

is_empty() { says 'myself,master.* connected$' "$1" cluster nodes; }

for n in $nodes; do
	await "redis-$n to answer" says PONG "$n" ping
	if says '^cluster_current_epoch:0$' "$n" cluster info; then
		on "$n" cluster set-config-epoch "$n" >/dev/null
	fi
done

for n in $nodes; do
	knows_all "$n" && continue
	for peer in $nodes; do
		[ "$peer" = "$n" ] || on "$n" cluster meet "$(getent hosts "redis-$peer" | awk '{print $1; exit}')" "700$peer" >/dev/null
	done
done
for n in $nodes; do
	await "redis-$n to meet the others" knows_all "$n"
done

for n in 1 2 3; do
	# Redis refuses slots that already have an owner.
	if is_empty "$n"; then
		on "$n" cluster addslotsrange $(((n - 1) * 16384 / 3)) $((n * 16384 / 3 - 1)) >/dev/null
	fi
done

# A node without slots follows its partner.
for n in $nodes; do
	partner=$(((n + 2) % 6 + 1))
	if is_empty "$n" && says 'myself,master.* connected [0-9]' "$partner" cluster nodes; then
		on "$n" cluster replicate "$(on "$partner" cluster myid)" >/dev/null
	fi
done

sees_replicas() { [ "$(on "$1" cluster nodes | grep -c 'slave ')" -ge 3 ]; }

for n in $nodes; do
	await "redis-$n to see every slot served" says '^cluster_slots_ok:16384$' "$n" cluster info
	await "redis-$n to see the replicas" sees_replicas "$n"
	await "redis-$n to sync" says '^(role:master|master_link_status:up)$' "$n" info replication
	await "redis-$n to accept commands" says '^cluster_state:ok$' "$n" cluster info
done
echo "The cluster is ready."
