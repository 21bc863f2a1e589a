ratelimit:
  policies:
    books: { paths: "/books/{id:\\d+}", methods: GET, limit: 100/h }
    trial: { paths: /**, limit: 1/h, mode: shadow }
    vendor: { limit: 100/h }
