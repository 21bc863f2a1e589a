spring:
  main.banner-mode: off
  ai:
    retry.max-attempts: 1
    openai:
      api-key: none
      max-retries: 0
      chat.options: { model: small, max-tokens: 50, stream-usage: true }
    mcp.server.protocol: streamable

logging.level.root: warn

ratelimit:
  redis.timeout: 10s
  policies:
    tokens: { key: user, limit: 2000/d }
    spend: { key: user, limit: 5000000/month, cost: "model == 'small' ? inputTokens * 3 + outputTokens * 15 : 0" }
    vendor: { key: global, limit: 400000/m }
    scarce: { key: global, limit: 200/d }
    busy: { key: global, limit: 400000/m }
    spent: { key: global, limit: 400000/m }
    forecasts: { key: user, limit: 1/h }
