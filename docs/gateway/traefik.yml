# Dynamic configuration for Traefik's file provider. It has not been run.
# forwardAuth has no way to let traffic through: while the service is down, every request gets a 500.

http:
  routers:
    backend:
      rule: PathPrefix(`/`)
      # A middleware that authenticates, and sets X-Authenticated-User, goes between these two.
      middlewares: [drop-user, ratelimit]
      service: backend

  middlewares:
    drop-user:
      headers:
        customRequestHeaders:
          X-Authenticated-User: ""
    ratelimit:
      forwardAuth:
        address: http://127.0.0.1:8080/ratelimit/check
        # If true, a client could name its own X-Forwarded-Uri.
        trustForwardHeader: false

  services:
    backend:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
