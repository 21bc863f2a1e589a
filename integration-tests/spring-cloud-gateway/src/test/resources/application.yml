server:
  address: 127.0.0.1
  shutdown: immediate
logging.level.root: warn
spring.main.banner-mode: "off"

spring.cloud.gateway.server.webflux:
  routes:
    - id: shops
      uri: ${backend}
      predicates: ["Path=/shops/{shop}/**"]
      filters: [StripPrefix=1]
    - id: api
      uri: ${backend}
      predicates: [Path=/api/**]
      filters: [StripPrefix=1]
  globalcors.cors-configurations:
    "[/api/**]": { allowed-origins: "https://shop.example", allowed-methods: GET }

ratelimit:
  redis.timeout: 10s
  policies:
    books:   { paths: /api/books, limit: 2/h }
    browser: { paths: /api/browser, limit: 0/h }
    shop:    { paths: /shops/**, key: "{route, pathVariable('shop')}", limit: 1/h, on-missing-key: reject }
    login:   { paths: /api/login, key: "param('name')", limit: 1/h }
    reports: { paths: /api/reports, key: global, concurrency: 1 }
