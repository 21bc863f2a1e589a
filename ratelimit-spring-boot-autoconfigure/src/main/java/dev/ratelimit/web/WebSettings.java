package dev.ratelimit.web;

import dev.ratelimit.engine.Engine;

/** What every web adapter works with. */
public record WebSettings(Engine engine, ClientAddresses addresses, Responses responses, String apiKeyHeader) {

    /** The {@code route} of a request that no handler takes. */
    public static final String NO_ROUTE = "(no route)";
}
