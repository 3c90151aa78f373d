version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way: cmd → gateway → its subpackages → shard and merge → board.
    depguard:
      rules:
        redis:
          files: ["$all", "!$test", "!${base-path}/shard/**", "!${base-path}/test/**", "!${base-path}/cmd/internal/**"]
          deny:
            - { pkg: github.com/redis/go-redis, desc: only shard talks to Redis }
        gin:
          files: ["$all", "!$test", "!${base-path}/gateway/*.go", "!${base-path}/test/**", "!${base-path}/cmd/internal/**"]
          deny:
            - { pkg: github.com/gin-gonic/gin, desc: only package gateway knows Gin }
        board:
          files: ["${base-path}/board/**", "!$test"]
          list-mode: lax
          allow: [github.com/rankgate/rankgate/board]
          deny:
            - { pkg: github.com/rankgate/rankgate, desc: board is the bottom layer }
        merge-and-config:
          files: ["${base-path}/merge/**", "${base-path}/config/**", "!$test"]
          list-mode: lax
          allow: [github.com/rankgate/rankgate/board]
          deny:
            - { pkg: github.com/rankgate/rankgate, desc: merge and config import only board }
        shard:
          files: ["${base-path}/shard/**", "!$test"]
          deny:
            - { pkg: github.com/rankgate/rankgate/gateway, desc: shard lies below the gateway }
            - { pkg: github.com/rankgate/rankgate/client, desc: shard lies below the client }
            - { pkg: github.com/rankgate/rankgate/cmd, desc: nothing imports cmd }
        gateway:
          files: ["${base-path}/gateway/**", "!$test"]
          deny:
            - { pkg: github.com/rankgate/rankgate/gateway$, desc: a subpackage lies below the gateway }
            - { pkg: github.com/rankgate/rankgate/client, desc: the server does not use its client }
            - { pkg: github.com/rankgate/rankgate/cmd, desc: nothing imports cmd }
        client:
          files: ["${base-path}/client/**", "${base-path}/gateway/api/**", "${base-path}/board/spec/**", "${base-path}/board/fault/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/rankgate/rankgate/gateway/api
            - github.com/rankgate/rankgate/board/spec
            - github.com/rankgate/rankgate/board/fault
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
