# Three Redis primaries, three replicas and two gateways. Start it with `make up`,
# which writes the secrets to .env. See docs/deployment.md.
x-redis-tools: &redis-tools
  image: ${RANKGATE_REDIS_IMAGE:-redis:8-alpine}
  user: redis
  environment:
    REDISCLI_AUTH: ${RANKGATE_REDIS_PASSWORD:?run make up, or set it in .env}
  networks: [redis]

x-redis: &redis
  <<: *redis-tools
  entrypoint: [sh, /deploy/redis-node.sh]
  restart: unless-stopped
  stop_grace_period: 30s
  healthcheck:
    test: [CMD-SHELL, "redis-cli -s /tmp/redis.sock ping | grep -q PONG"]
    interval: 2s
    timeout: 5s
    retries: 5
    start_period: 10m # Loading a large AOF takes minutes.

x-gateway: &gateway
  build:
    context: .
    args:
      GO_IMAGE: ${RANKGATE_GO_IMAGE:-golang:1.26}
      VERSION: ${RANKGATE_VERSION:-}
  environment:
    RANKGATE_CONFIG: /etc/rankgate.yaml
    RANKGATE_REDIS: redis-1:7001,redis-2:7002,redis-3:7003,redis-4:7004,redis-5:7005,redis-6:7006
    RANKGATE_REDIS_PASSWORD: ${RANKGATE_REDIS_PASSWORD:?run make up, or set it in .env}
    RANKGATE_ADMIN_KEY: ${RANKGATE_ADMIN_KEY:?run make up, or set it in .env}
    RANKGATE_WEBHOOK_URL: ${RANKGATE_WEBHOOK_URL:-}
    RANKGATE_WEBHOOK_SECRET: ${RANKGATE_WEBHOOK_SECRET:-}
    RANKGATE_KEY: ${RANKGATE_ADMIN_KEY} # For the health check, and `exec gateway-1 rankgate ...`.
  volumes:
    - ${RANKGATE_CONFIG_FILE:-./examples/rankgate.yaml}:/etc/rankgate.yaml:ro
  networks: [default, redis]
  depends_on:
    redis-setup:
      condition: service_completed_successfully
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  healthcheck:
    test: [CMD, rankgate, board, list]
    interval: 3s
    timeout: 15s
    retries: 5

services:
  redis-1:
    <<: *redis
    command: ["1"]
    volumes: ["redis-1:/data", "./deploy:/deploy:ro"]
  redis-2:
    <<: *redis
    command: ["2"]
    volumes: ["redis-2:/data", "./deploy:/deploy:ro"]
  redis-3:
    <<: *redis
    command: ["3"]
    volumes: ["redis-3:/data", "./deploy:/deploy:ro"]
  redis-4:
    <<: *redis
    command: ["4"]
    volumes: ["redis-4:/data", "./deploy:/deploy:ro"]
  redis-5:
    <<: *redis
    command: ["5"]
    volumes: ["redis-5:/data", "./deploy:/deploy:ro"]
  redis-6:
    <<: *redis
    command: ["6"]
    volumes: ["redis-6:/data", "./deploy:/deploy:ro"]

  redis-setup:
    <<: *redis-tools
    entrypoint: [sh, /deploy/redis-setup.sh]
    volumes: ["./deploy:/deploy:ro"]
    tmpfs: [/data] # The image would otherwise leave an anonymous volume behind.
    depends_on:
      redis-1: {condition: service_healthy}
      redis-2: {condition: service_healthy}
      redis-3: {condition: service_healthy}
      redis-4: {condition: service_healthy}
      redis-5: {condition: service_healthy}
      redis-6: {condition: service_healthy}

  gateway-1:
    <<: *gateway
    ports: ["127.0.0.1:${RANKGATE_PORT_1:-8081}:8080"]
  gateway-2:
    <<: *gateway
    ports: ["127.0.0.1:${RANKGATE_PORT_2:-8082}:8080"]

networks:
  default:
  redis:
    internal: true

volumes:
  redis-1:
  redis-2:
  redis-3:
  redis-4:
  redis-5:
  redis-6:
