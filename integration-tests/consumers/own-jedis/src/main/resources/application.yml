ratelimit:
  redis.timeout: 10s
  policies:
    jobs: { limit: 1/h, on-failure: closed }
