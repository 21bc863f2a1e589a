spring:
  graphql:
    websocket:
      path: /graphql
ratelimit:
  trusted-proxies: 127.0.0.1
  policies:
    sockets: { paths: "/echo/**", concurrency: 2 }
    load: { paths: /feed, concurrency: adaptive }
