# Prometheus alert rules for rankgate. docs/monitoring.md explains them.
# Every gateway reports every Redis node, so the node rules take the worst view of each.
groups:
  - name: rankgate
    rules:
      - alert: RankgateGatewayDown
        expr: up{job="rankgate"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. Check the process and the scrape key."

      - alert: RankgateRedisUnavailable
        expr: rankgate_redis_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has slots with no working primary. Run rankgate doctor."

      - alert: RankgateUnreplicated
        expr: max by (job) (rankgate_unreplicated_shards) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Writes are acknowledged with one copy. Start or add the missing replica.

      - alert: RankgateRedisNodeDown
        expr: min by (job, node) (rankgate_redis_up) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Redis at {{ $labels.node }} is down or has lost its primary. Run rankgate doctor."

      - alert: RankgateRedisEvicting
        expr: max by (job, node) (rankgate_redis_evicting) == 1
        labels: {severity: critical}
        annotations:
          summary: "Writes are refused. Set maxmemory-policy to noeviction at {{ $labels.node }}."

      - alert: RankgateRedisMemoryHigh
        expr: max by (job, node) (rankgate_redis_memory_bytes / (rankgate_redis_max_memory_bytes > 0)) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Redis at {{ $labels.node }} is nearly full. Raise maxmemory, add nodes or delete old periods."

      - alert: RankgateRedisFragmented
        expr: max by (job, node) (rankgate_redis_fragmentation_ratio > 1.5 and rankgate_redis_fragmentation_bytes > 64 * 2^20)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Redis at {{ $labels.node }} holds memory that it does not use. Set activedefrag yes."

      - alert: RankgateRedisPersistenceFailing
        expr: max by (job, node) (rankgate_redis_persistence_failing) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Redis at {{ $labels.node }} cannot write to disk. Check its space and its log."

      - alert: RankgateRedisDiskStalls
        expr: max by (job, node) (increase(rankgate_redis_aof_delayed_fsyncs_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Writes at {{ $labels.node }} waited for the disk. Give Redis a faster one."

      - alert: RankgateOutcomesUnknown
        expr: sum by (job) (increase(rankgate_errors_total{code="outcome_unknown"}[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Some writes ended with an unknown outcome. Check that callers repeat them with the same id.

      - alert: RankgateInternalErrors
        expr: increase(rankgate_errors_total{code="internal"}[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} met an internal error. Read its log."

      - alert: RankgateRefusing
        expr: sum by (job, instance) (rate(rankgate_errors_total{code=~"unavailable|not_applied"}[2m])) > 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps answering 503. Run rankgate doctor, and look for overload."

      - alert: RankgateOverloaded
        expr: rate(rankgate_shed_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is overloaded with {{ $labels.limit }}. Add gateways, or give keys a rate."

      - alert: RankgateSlow
        expr: >-
          histogram_quantile(0.99, sum by (job, route, le)
          (rate(rankgate_request_duration_seconds_bucket{route!~".*/(export|combine|doctor)|DELETE /v1/players/:player"}[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One in a hundred of {{ $labels.route }} takes over half a second. Run rankgate doctor."

      - alert: RankgateJobsOverdue
        expr: max by (job) (rankgate_job_lag_seconds) > 60
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Settlements or clean-up are waiting for a worker. Run rankgate doctor.

      - alert: RankgateJobsFailing
        expr: sum by (job) (rate(rankgate_job_failures_total[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A settlement or clean-up keeps failing. The gateways' logs name the board.

      - alert: RankgateSettlementLate
        expr: rankgate_settlement_lag_seconds > 60 and increase(rankgate_settlements_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A period was settled over a minute after its grace. The gateway's log names it.

      - alert: RankgateWebhookFailing
        expr: sum by (job) (increase(rankgate_webhook_failures_total[15m])) > 3
        labels: {severity: warning}
        annotations:
          summary: Settlement webhooks are failing. Check the receiver.
