package com.example;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimited;
import org.springframework.ws.server.endpoint.annotation.Endpoint;
import org.springframework.ws.server.endpoint.annotation.PayloadRoot;

@Endpoint
public class Orders {

    @PayloadRoot(namespace = "urn:orders", localPart = "order")
    @RateLimited(limit = "1/h", key = "header('X-Tenant')", fallback = "refuse")
    public void order() {}

    @SuppressWarnings("unused") // The limiter calls it.
    private void refuse(Decision decision) {
        throw new IllegalStateException("Wait " + BackOffice.secondsToWait(decision) + " s");
    }
}
