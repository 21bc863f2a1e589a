ratelimit:
  policies:
    own: { paths: /own, limit: 2/h }
