server.address: 127.0.0.1

# Typed as Spring users type it, though this application has no Redis starter.
spring.data.redis:
  host: 127.0.0.1
  port: ${redis.port}

ratelimit:
  redis:
    key-prefix: shop-${random.uuid}
    timeout: 10s
  trusted-proxies: 127.0.0.1
  admin.enabled: true
  gateway.enabled: true
  policies:
    books: { paths: /api/books, key: ip, limit: 2/h }
    metered: { paths: /api/metered, limit: 1/h }
    changed: { paths: /api/changed, limit: 100/h }
    remote: { paths: /remote, limit: 1/h }
    outgoing: { limit: 100/h }
    busy: { paths: /api/busy, limit: 1/h }

management:
  endpoints.web.exposure.include: health, metrics, ratelimit
  endpoint.health.show-details: always
