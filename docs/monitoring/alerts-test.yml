# promtool test rules docs/monitoring/alerts-test.yml
# Each test has a series that must fire beside ones that must not.
rule_files: [alerts.yml]
evaluation_interval: 5m

tests:
  - name: an outage or steady fallbacks fire, and a blip does not
    interval: 1m
    input_series:
      - { series: 'ratelimit_degraded{job="down"}', values: 1x20 }
      - { series: 'ratelimit_degraded{job="blip"}', values: 0x9 1 0x10 }
      - { series: 'ratelimit_degraded{job="flaky"}', values: 0x20 }
      - { series: 'ratelimit_decisions_total{job="flaky",policy="api",outcome="allowed"}', values: 0+600x20 }
      - { series: 'ratelimit_fallbacks_total{job="flaky",policy="api"}', values: 0+60x20 }
      - { series: 'ratelimit_decisions_total{job="blip",policy="api",outcome="allowed"}', values: 0+600x20 }
      - { series: 'ratelimit_fallbacks_total{job="blip",policy="api"}', values: 0+1x20 }
    alert_rule_test:
      - alertname: RateLimitNotEnforcing
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: down, severity: critical }
            exp_annotations: { summary: "down is deciding without Redis, so its limits are not shared" }
          - exp_labels: { job: flaky, severity: critical }
            exp_annotations: { summary: "flaky is deciding without Redis, so its limits are not shared" }

  - name: many refusals fire, and a small share, a trickle or a shadow does not
    interval: 1m
    input_series:
      - { series: 'ratelimit_decisions_total{job="shop",policy="full",outcome="allowed"}', values: 0+600x20 }
      - { series: 'ratelimit_decisions_total{job="shop",policy="full",outcome="refused"}', values: 0+600x20 }
      - { series: 'ratelimit_decisions_total{job="shop",policy="fine",outcome="allowed"}', values: 0+6000x20 }
      - { series: 'ratelimit_decisions_total{job="shop",policy="fine",outcome="refused"}', values: 0+600x20 }
      - { series: 'ratelimit_decisions_total{job="shop",policy="trickle",outcome="refused"}', values: 0+6x20 }
      - { series: 'ratelimit_decisions_total{job="shop",policy="trial",outcome="shadow_refused"}', values: 0+600x20 }
    alert_rule_test:
      - alertname: RateLimitPolicySaturated
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: shop, policy: full, severity: warning }
            exp_annotations: { summary: Policy full refuses more than a quarter of its requests }

  - name: slow or queued decisions fire, and quick ones do not
    interval: 1m
    input_series:
      - { series: 'ratelimit_latency_seconds_bucket{job="slow",le="0.05"}', values: 0+90x20 }
      - { series: 'ratelimit_latency_seconds_bucket{job="slow",le="0.25"}', values: 0+100x20 }
      - { series: 'ratelimit_latency_seconds_bucket{job="slow",le="+Inf"}', values: 0+100x20 }
      - { series: 'ratelimit_latency_seconds_bucket{job="quick",le="0.001"}', values: 0+100x20 }
      - { series: 'ratelimit_latency_seconds_bucket{job="quick",le="+Inf"}', values: 0+100x20 }
      - { series: 'ratelimit_redis_queued{job="quick"}', values: 5x20 }
      - { series: 'ratelimit_redis_queued{job="queued"}', values: 900x20 }
    alert_rule_test:
      - alertname: RateLimitStoreSaturated
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: slow, severity: warning }
            exp_annotations: { summary: Rate limit decisions in slow are slow or queuing for Redis }
          - exp_labels: { job: queued, severity: warning }
            exp_annotations: { summary: Rate limit decisions in queued are slow or queuing for Redis }

  - name: early retries fire once they outnumber the allowed requests
    interval: 1m
    input_series:
      - { series: 'ratelimit_early_retries_total{job="shop",policy="stormy"}', values: 0+6000x20 }
      - { series: 'ratelimit_decisions_total{job="shop",policy="stormy",outcome="allowed"}', values: 0+600x20 }
      - { series: 'ratelimit_early_retries_total{job="shop",policy="large"}', values: 0+6000x20 }
      - { series: 'ratelimit_decisions_total{job="shop",policy="large",outcome="allowed"}', values: 0+600000x20 }
      - { series: 'ratelimit_early_retries_total{job="shop",policy="small"}', values: 0+60x20 }
      - { series: 'ratelimit_decisions_total{job="shop",policy="small",outcome="allowed"}', values: 0+6x20 }
    alert_rule_test:
      - alertname: RateLimitRetryStorm
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: shop, policy: stormy, severity: warning }
            exp_annotations: { summary: "Under policy stormy, retries that ignore Retry-After outnumber allowed requests" }

  # 2,040 samples are a week and two hours at 10 requests a second.
  - name: a surge or a slump against last week fires, and steady or new traffic does not
    interval: 5m
    input_series:
      - { series: 'ratelimit_decisions_total{job="shop",policy="surge"}', values: 0+3000x2040 6135000+15000x12 }
      - { series: 'ratelimit_decisions_total{job="shop",policy="slump"}', values: 0+3000x2040 6120000x12 }
      - { series: 'ratelimit_decisions_total{job="shop",policy="steady"}', values: 0+3000x2053 }
      - { series: 'ratelimit_decisions_total{job="shop",policy="new"}', values: _x2040 0+15000x12 }
    alert_rule_test:
      - alertname: RateLimitTrafficUnusual
        eval_time: 7d3h
        exp_alerts:
          - exp_labels: { job: shop, policy: surge, severity: info }
            exp_annotations: { summary: "Traffic under policy surge is over three times, or under a third of, last week's" }
          - exp_labels: { job: shop, policy: slump, severity: info }
            exp_annotations: { summary: "Traffic under policy slump is over three times, or under a third of, last week's" }

  - name: evicted keys fire, and a slow Redis does not
    interval: 1m
    input_series:
      - { series: 'ratelimit_warnings_total{job="shop",cause="redis-evicted"}', values: 0x5 40x5 }
      - { series: 'ratelimit_warnings_total{job="shop",cause="memory-full"}', values: 0x11 }
      - { series: 'ratelimit_warnings_total{job="shop",cause="redis-slow"}', values: 0+3x11 }
    alert_rule_test:
      - alertname: RateLimitForgettingUsage
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: shop, cause: redis-evicted, severity: warning }
            exp_annotations: { summary: "Callers of shop are getting fresh allowances for lack of memory (redis-evicted)" }

  - name: steady shedding fires, and a trace of it does not
    interval: 1m
    input_series:
      - { series: 'ratelimit_decisions_total{job="slow",policy="capacity",outcome="allowed"}', values: 0+600x10 }
      - { series: 'ratelimit_decisions_total{job="slow",policy="capacity",outcome="shed"}', values: 0+300x10 }
      - { series: 'ratelimit_decisions_total{job="busy",policy="capacity",outcome="allowed"}', values: 0+600x10 }
      - { series: 'ratelimit_decisions_total{job="busy",policy="capacity",outcome="shed"}', values: 0+3x10 }
    alert_rule_test:
      - alertname: RateLimitShedding
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: slow, policy: capacity, severity: critical }
            exp_annotations: { summary: "slow is overloaded, and policy capacity sheds requests" }
