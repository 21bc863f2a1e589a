spring:
  application:
    name: bookshop
  sql:
    init:
      mode: always

# The sample has no authentication, so it listens on this machine alone.
server:
  address: 127.0.0.1

ratelimit:
  jdbc:
    initialize-schema: always
  policies:
    everyone:
      paths: /api/**
      key: global
      limit: 10000000/d
    per-ip:
      paths: /api/**
      key: ip
      limit: 600/m
    search:
      key: apiKey
      limit: 10/m, 1000/month
      provider: contracts
    login:
      paths: /login
      methods: POST
      key: ip
      limit: 5/15m
      refund-when: not wrongPassword
      ban: 1h, 6h, 24h
    printing:
      paths: /api/print
      key: apiKey
      limit: 3/month
      store: jdbc
    tokens:
      key: apiKey
      algorithm: token-bucket
      limit: 1000/h
      soft-limit: 80%

management:
  endpoints:
    web:
      exposure:
        include: health, metrics, prometheus, ratelimit
  endpoint:
    health:
      show-details: always
