server.address: 127.0.0.1

spring:
  main.web-application-type: reactive
  data.redis:
    host: 127.0.0.1
    port: ${redis.port}
    database: 1

ratelimit:
  redis.timeout: 10s
  policies:
    books: { paths: /api/books, key: ip, limit: 2/h }

management.endpoint.health.show-details: always
