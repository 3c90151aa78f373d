# promtool test rules deploy/alerts_test.yml
# In each case "bad" must fire, and "good", a near miss, must not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="rankgate", instance="bad"}', values: 0x5}
      - {series: 'up{job="rankgate", instance="good"}', values: 1 1 0 1 1}
    alert_rule_test:
      - alertname: RankgateGatewayDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: rankgate, instance: bad}
            exp_annotations: {summary: "bad cannot be scraped. Check the process and the scrape key."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_redis_ready{job="rankgate", instance="bad"}', values: 0x5}
      - {series: 'rankgate_redis_ready{job="rankgate", instance="good"}', values: 1 1 0 1 1}
    alert_rule_test:
      - alertname: RankgateRedisUnavailable
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: rankgate, instance: bad}
            exp_annotations: {summary: "bad has slots with no working primary. Run rankgate doctor."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_unreplicated_shards{job="bad"}', values: 1x5}
      - {series: 'rankgate_unreplicated_shards{job="good"}', values: 0 0 1 1 0}
    alert_rule_test:
      - alertname: RankgateUnreplicated
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: bad}
            exp_annotations: {summary: "Writes are acknowledged with one copy. Start or add the missing replica."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_redis_up{job="rankgate", node="bad"}', values: 0x5}
      - {series: 'rankgate_redis_up{job="rankgate", node="good"}', values: 1 1 0 0 1}
    alert_rule_test:
      - alertname: RankgateRedisNodeDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: rankgate, node: bad}
            exp_annotations: {summary: "Redis at bad is down or has lost its primary. Run rankgate doctor."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_redis_evicting{job="rankgate", node="bad"}', values: 1x5}
      - {series: 'rankgate_redis_evicting{job="rankgate", node="good"}', values: 0x5}
    alert_rule_test:
      - alertname: RankgateRedisEvicting
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical, job: rankgate, node: bad}
            exp_annotations: {summary: "Writes are refused. Set maxmemory-policy to noeviction at bad."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_redis_memory_bytes{job="rankgate", node="bad"}', values: 90x9}
      - {series: 'rankgate_redis_memory_bytes{job="rankgate", node="good"}', values: 90x9}
      - {series: 'rankgate_redis_max_memory_bytes{job="rankgate", node="bad"}', values: 100x9}
      - {series: 'rankgate_redis_max_memory_bytes{job="rankgate", node="good"}', values: 0x9}
    alert_rule_test:
      - alertname: RankgateRedisMemoryHigh
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: rankgate, node: bad}
            exp_annotations: {summary: "Redis at bad is nearly full. Raise maxmemory, add nodes or delete old periods."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_redis_fragmentation_ratio{job="rankgate", node="bad"}', values: 2x40}
      - {series: 'rankgate_redis_fragmentation_ratio{job="rankgate", node="good"}', values: 9x40}
      - {series: 'rankgate_redis_fragmentation_bytes{job="rankgate", node="bad"}', values: 900000000x40}
      - {series: 'rankgate_redis_fragmentation_bytes{job="rankgate", node="good"}', values: 9000000x40}
    alert_rule_test:
      - alertname: RankgateRedisFragmented
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, job: rankgate, node: bad}
            exp_annotations: {summary: "Redis at bad holds memory that it does not use. Set activedefrag yes."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_redis_persistence_failing{job="rankgate", node="bad"}', values: 1x5}
      - {series: 'rankgate_redis_persistence_failing{job="rankgate", node="good"}', values: 0x5}
    alert_rule_test:
      - alertname: RankgateRedisPersistenceFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, job: rankgate, node: bad}
            exp_annotations: {summary: "Redis at bad cannot write to disk. Check its space and its log."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_redis_aof_delayed_fsyncs_total{job="rankgate", node="bad"}', values: 0 0 1 1}
      - {series: 'rankgate_redis_aof_delayed_fsyncs_total{job="rankgate", node="good"}', values: 7x5}
    alert_rule_test:
      - alertname: RankgateRedisDiskStalls
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: rankgate, node: bad}
            exp_annotations: {summary: "Writes at bad waited for the disk. Give Redis a faster one."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_errors_total{job="bad", code="outcome_unknown"}', values: 0 0 1 1}
      - {series: 'rankgate_errors_total{job="good", code="outcome_unknown"}', values: 7x5}
    alert_rule_test:
      - alertname: RankgateOutcomesUnknown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: bad}
            exp_annotations: {summary: "Some writes ended with an unknown outcome. Check that callers repeat them with the same id."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_errors_total{job="rankgate", instance="bad", code="internal"}', values: 0 0 1 1}
      - {series: 'rankgate_errors_total{job="rankgate", instance="good", code="internal"}', values: 7x5}
    alert_rule_test:
      - alertname: RankgateInternalErrors
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: rankgate, instance: bad, code: internal}
            exp_annotations: {summary: "bad met an internal error. Read its log."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_errors_total{job="rankgate", instance="bad", code="not_applied"}', values: 0+600x9}
      - {series: 'rankgate_errors_total{job="rankgate", instance="good", code="not_applied"}', values: 0 0 0 0 0 900x5}
    alert_rule_test:
      - alertname: RankgateRefusing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: rankgate, instance: bad}
            exp_annotations: {summary: "bad keeps answering 503. Run rankgate doctor, and look for overload."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_shed_total{job="rankgate", instance="bad", limit="requests"}', values: 0+60x9}
      - {series: 'rankgate_shed_total{job="rankgate", instance="good", limit="requests"}', values: 0 0 0 0 0 0 900x5}
    alert_rule_test:
      - alertname: RankgateOverloaded
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, job: rankgate, instance: bad, limit: requests}
            exp_annotations: {summary: "bad is overloaded with requests. Add gateways, or give keys a rate."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_request_duration_seconds_bucket{job="rankgate", route="bad", le="1.024"}', values: 0+90x20}
      - {series: 'rankgate_request_duration_seconds_bucket{job="rankgate", route="GET /v1/boards/:board/export", le="1.024"}', values: 0+90x20}
      - {series: 'rankgate_request_duration_seconds_bucket{job="rankgate", route="bad", le="+Inf"}', values: 0+100x20}
      - {series: 'rankgate_request_duration_seconds_bucket{job="rankgate", route="GET /v1/boards/:board/export", le="+Inf"}', values: 0+100x20}
    alert_rule_test:
      - alertname: RankgateSlow
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: rankgate, route: bad}
            exp_annotations: {summary: "One in a hundred of bad takes over half a second. Run rankgate doctor."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_job_lag_seconds{job="bad"}', values: 90+60x5}
      - {series: 'rankgate_job_lag_seconds{job="good"}', values: 1x5}
    alert_rule_test:
      - alertname: RankgateJobsOverdue
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: bad}
            exp_annotations: {summary: "Settlements or clean-up are waiting for a worker. Run rankgate doctor."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_job_failures_total{job="bad"}', values: 0+30x9}
      - {series: 'rankgate_job_failures_total{job="good"}', values: 0 3x9}
    alert_rule_test:
      - alertname: RankgateJobsFailing
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, job: bad}
            exp_annotations: {summary: "A settlement or clean-up keeps failing. The gateways' logs name the board."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_settlement_lag_seconds{job="rankgate", instance="bad"}', values: 0 0 90 90}
      - {series: 'rankgate_settlement_lag_seconds{job="rankgate", instance="good"}', values: 90x5}
      - {series: 'rankgate_settlements_total{job="rankgate", instance="bad"}', values: 0 0 1 1}
      - {series: 'rankgate_settlements_total{job="rankgate", instance="good"}', values: 1x5}
    alert_rule_test:
      - alertname: RankgateSettlementLate
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, job: rankgate, instance: bad}
            exp_annotations: {summary: "A period was settled over a minute after its grace. The gateway's log names it."}

  - interval: 1m
    input_series:
      - {series: 'rankgate_webhook_failures_total{job="bad"}', values: 0+1x9}
      - {series: 'rankgate_webhook_failures_total{job="good"}', values: 0 1x9}
    alert_rule_test:
      - alertname: RankgateWebhookFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: bad}
            exp_annotations: {summary: "Settlement webhooks are failing. Check the receiver."}
