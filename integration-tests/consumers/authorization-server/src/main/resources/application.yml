server.address: 127.0.0.1

spring.security.oauth2.authorizationserver.client:
  a.registration:
    { client-id: a, client-secret: "{noop}secret-a", client-authentication-methods: client_secret_basic, authorization-grant-types: client_credentials }
  b.registration:
    { client-id: b, client-secret: "{noop}secret-b", client-authentication-methods: client_secret_basic, authorization-grant-types: client_credentials }
  posting.registration:
    { client-id: posting, client-secret: "{noop}secret-posting", client-authentication-methods: client_secret_post, authorization-grant-types: client_credentials }

ratelimit:
  trusted-proxies: 127.0.0.1
  policies:
    tokens: { paths: /oauth2/token, limit: 2/h }
