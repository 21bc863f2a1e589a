# Dynamic configuration for Traefik's file provider. It has not been run.
# forwardAuth has no way to let traffic through: while the service is down, every request gets a 500.
# Behind a load balancer, list it in the entry point's forwardedHeaders.trustedIPs and in ratelimit.trusted-proxies.

http:
  routers:
    backend:
      rule: PathPrefix(`/`)
      # A middleware that authenticates, and sets X-Authenticated-User, goes between these two.
      middlewares: [drop-forged, ratelimit]
      service: backend

  middlewares:
    drop-forged:
      headers:
        customRequestHeaders:
          X-Authenticated-User: ""
          # A trusted balancer passes on the client's own, which forwardAuth would then prefer to the real ones.
          X-Forwarded-Method: ""
          X-Forwarded-Uri: ""
    ratelimit:
      forwardAuth:
        address: http://127.0.0.1:8080/ratelimit/check
        # Keeps a balancer's X-Forwarded-For; if false, all of its clients are counted as one. It needs drop-forged.
        trustForwardHeader: true

  services:
    backend:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
