#!/bin/sh
# Usage: compose.sh start | loadtest [FLAG...] | COMPOSE COMMAND...
# Runs Compose, version 1.29 or 2, on docker-compose.cluster.yml and its secrets.
set -eu
cd "$(dirname "$0")/.."
secrets=${RANKGATE_ENV_FILE:-.env}

if ! docker info >/dev/null 2>&1; then
	echo "Docker is missing or not running. Start it, or use 'make run', which needs no containers." >&2
	exit 1
elif [ -n "${COMPOSE-}" ]; then
	:
elif docker compose version >/dev/null 2>&1; then
	COMPOSE='docker compose'
elif command -v docker-compose >/dev/null; then
	COMPOSE=docker-compose
else
	echo "Docker Compose is missing; install the docker-compose package, 1.29 or later." >&2
	exit 1
fi

compose() { $COMPOSE -p "${COMPOSE_PROJECT_NAME:-rankgate}" --env-file "$secrets" -f docker-compose.cluster.yml "$@"; }

url() { echo "http://$(compose port "$1" 8080)"; }

await_healthy() {
	container=$(compose ps -q "$1")
	until [ "$(docker inspect -f '{{.State.Health.Status}}' "$container")" = healthy ]; do
		case $(docker inspect -f '{{.State.Status}} {{.State.Health.Status}}' "$container") in
		'running starting' | 'running healthy') sleep 0.5 ;;
		*)
			compose logs --tail 20 "$1" >&2
			echo "$1 did not come up." >&2
			exit 1
			;;
		esac
	done
}

start() {
	RANKGATE_REDIS_IMAGE=$(deploy/image.sh redis)
	RANKGATE_GO_IMAGE=$(deploy/image.sh go)
	export RANKGATE_REDIS_IMAGE RANKGATE_GO_IMAGE
	compose up -d --build
	await_healthy gateway-1
	await_healthy gateway-2
	echo "Gateways: $(url gateway-1) and $(url gateway-2). Their key is RANKGATE_ADMIN_KEY in $secrets."
	echo "To use them: make build; export RANKGATE_URL=$(url gateway-1) RANKGATE_KEY=\$(sed -n 's/^RANKGATE_ADMIN_KEY=//p' $secrets); bin/rankgate board list"
}

for name in RANKGATE_ADMIN_KEY RANKGATE_REDIS_PASSWORD; do
	if ! grep -qs "^$name=" "$secrets"; then
		(umask 077 && printf '\n%s=%s\n' "$name" "$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >>"$secrets")
		echo "Wrote a new $name to $secrets." >&2
	fi
done

case ${1-} in
start) start ;;
loadtest)
	shift
	[ "$(compose ps --services --filter status=running | grep -c gateway-)" = 2 ] || start >&2
	# The key goes through the environment, where other users cannot see it.
	RANKGATE_KEY=$(docker inspect -f '{{range .Config.Env}}{{println .}}{{end}}' "$(compose ps -q gateway-1)" | sed -n 's/^RANKGATE_KEY=//p')
	export RANKGATE_KEY
	exec bin/rankgate loadtest --url "$(url gateway-1)" --url "$(url gateway-2)" "$@"
	;;
*) compose "$@" ;;
esac
