package com.example;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimited;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Response;
import org.springframework.stereotype.Component;

@Component
@Path("/reports")
public class Reports {

    @GET
    @RateLimited(limit = "1/h", key = "header('X-Tenant')", fallback = "refuse")
    public Response report() {
        return Response.ok("report").build();
    }

    @SuppressWarnings("unused") // The limiter calls it.
    private Response refuse(Decision decision) {
        return Response.status(429)
                .header("Retry-After", BackOffice.secondsToWait(decision))
                .entity("Too many")
                .build();
    }
}
