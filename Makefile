VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

.DEFAULT_GOAL := help
.PHONY: help run build test lint up down loadtest bench chaos dist redis

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-9s %s\n", $$1, $$2}' Makefile
	@echo '  ARGS="..." adds flags to run, test, down, loadtest, bench and chaos.'

run: redis build ## Serve the example boards on 127.0.0.1:8080, over a local Redis Cluster
	exec bin/rankgate serve --config examples/rankgate.yaml $(ARGS)

build: ## Build bin/rankgate
	@go build -ldflags "-X main.version=$(VERSION)" -o bin/rankgate ./cmd/rankgate

test: ## Run the tests, on real Redis
	@deploy/need.sh redis-server chromium promtool curl
	@docker info >/dev/null 2>&1 || echo "Docker is not running, so the container tests will be SKIPPED."
	go test ./... $(ARGS)

lint: ## Check the Go, Lua, shell and JavaScript, and the alert rules
	@deploy/need.sh luacheck shellcheck eslint promtool
	go vet ./...
	go run $(GOLANGCI_LINT) run
	luacheck -q shard/lua
	shellcheck .ci/run deploy/*.sh
	NODE_PATH=/usr/share/nodejs eslint -f unix gateway/console
	promtool check rules deploy/alerts.yml
	promtool test rules deploy/alerts_test.yml

up: ## Start six Redis nodes and two gateways in containers
	@RANKGATE_VERSION=$(VERSION) deploy/compose.sh start

down: ## Stop the containers and keep their data (ARGS=-v deletes it)
	@deploy/compose.sh down $(ARGS)

loadtest: build ## Load-test the containers, starting them if need be
	@RANKGATE_VERSION=$(VERSION) deploy/compose.sh loadtest $(ARGS)

bench: redis ## Compare the gateway with a plain Redis leaderboard
	go run ./cmd/bench $(ARGS)

chaos: redis ## Run the long form of the fault suite
	go test ./test/chaos -long -timeout 60m -v $(ARGS)

dist: ## Build Linux and macOS binaries and Debian packages into dist/
	@deploy/need.sh dpkg-deb
	deploy/dist.sh $(VERSION) $(TARGETS)

redis:
	@command -v valkey-server >/dev/null || deploy/need.sh redis-server
