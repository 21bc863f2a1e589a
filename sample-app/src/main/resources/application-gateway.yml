# The sample as a service that a proxy asks about each request. docs/gateway/ has the proxy's side.

server:
  # Cloud platforms would turn it on, and it hides which proxy is asking.
  forward-headers-strategy: none
  # More than the proxy accepts, so that every request it takes can be checked.
  max-http-request-header-size: 64KB
  # Envoy puts the client's path and query in the check's own, as they were sent.
  tomcat:
    relaxed-path-chars: &unescaped ['"', '<', '>', '[', '\', ']', '^', '`', '{', '|', '}']
    relaxed-query-chars: *unescaped

ratelimit:
  trusted-proxies: 127.0.0.1
  gateway:
    enabled: true
    user-header: X-Authenticated-User
  policies:
    # A gateway never sees the response, so it counts every attempt and not only the failed ones.
    login:
      mode: "off"
    login-attempts:
      paths: /login
      methods: POST
      key: ip
      limit: 10/15m
