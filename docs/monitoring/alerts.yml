# Prometheus alerts for the rate limiter. The thresholds suit a busy API; docs/runbook.md says what to do about each.
groups:
  - name: ratelimit
    rules:
      # The second clause catches a Redis that fails too briefly, or on too few shards, for a scrape to see.
      - alert: RateLimitNotEnforcing
        expr: >
          max by (job) (ratelimit_degraded) == 1
          or
          sum by (job) (rate(ratelimit_fallbacks_total[2m]))
            > 0.05 * sum by (job) (rate(ratelimit_decisions_total[2m]))
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} is deciding without Redis, so its limits are not shared"

      - alert: RateLimitForgettingUsage
        expr: >
          sum by (job, cause) (increase(ratelimit_warnings_total{cause=~"memory-full|redis-evicted"}[10m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "Callers of {{ $labels.job }} are getting fresh allowances for lack of memory ({{ $labels.cause }})"

      - alert: RateLimitPolicySaturated
        expr: >
          sum by (job, policy) (rate(ratelimit_decisions_total{outcome="refused"}[5m])) > 1
          and
          sum by (job, policy) (rate(ratelimit_decisions_total{outcome="refused"}[5m]))
            > 0.25 * sum by (job, policy) (rate(ratelimit_decisions_total[5m]))
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Policy {{ $labels.policy }} refuses more than a quarter of its requests"

      - alert: RateLimitShedding
        expr: >
          sum by (job, policy) (rate(ratelimit_decisions_total{outcome="shed"}[2m]))
            > 0.02 * sum by (job, policy) (rate(ratelimit_decisions_total[2m]))
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.job }} is overloaded, and policy {{ $labels.policy }} sheds requests"

      - alert: RateLimitStoreSaturated
        expr: >
          histogram_quantile(0.99, sum by (job, le) (rate(ratelimit_latency_seconds_bucket[5m]))) > 0.05
          or
          max by (job) (avg_over_time(ratelimit_redis_queued[5m])) > 500
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Rate limit decisions in {{ $labels.job }} are slow or queuing for Redis"

      - alert: RateLimitRetryStorm
        expr: >
          sum by (job, policy) (rate(ratelimit_early_retries_total[5m])) > 10
          and
          sum by (job, policy) (rate(ratelimit_early_retries_total[5m]))
            > sum by (job, policy) (rate(ratelimit_decisions_total{outcome="allowed"}[5m]))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Under policy {{ $labels.policy }}, retries that ignore Retry-After outnumber allowed requests"

      # Usual means at this hour last week, so it is silent for a new policy's first week.
      - alert: RateLimitTrafficUnusual
        expr: >
          (
            sum by (job, policy) (rate(ratelimit_decisions_total[15m]))
              > 3 * sum by (job, policy) (rate(ratelimit_decisions_total[1h] offset 1w)) + 1
          or
            sum by (job, policy) (rate(ratelimit_decisions_total[15m]))
              < sum by (job, policy) (rate(ratelimit_decisions_total[1h] offset 1w)) / 3 - 1
          )
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "Traffic under policy {{ $labels.policy }} is over three times, or under a third of, last week's"
