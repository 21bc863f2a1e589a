package com.example;

import org.springframework.test.context.TestPropertySource;

/** With Redis a decision is not known at once, and so a call could go on on another thread. */
@TestPropertySource(
        properties = {"ratelimit.redis.url=redis://127.0.0.1:${redis.port}", "ratelimit.redis.key-prefix=${random.uuid}"
        })
class ServletChatOnRedisTest extends ServletChatTest {}
