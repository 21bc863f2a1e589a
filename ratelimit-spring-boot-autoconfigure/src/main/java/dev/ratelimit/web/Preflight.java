package dev.ratelimit.web;

import dev.ratelimit.expression.RequestFacts;
import org.springframework.http.HttpHeaders;

/** A browser's CORS preflight, which is never charged. */
public final class Preflight {

    private Preflight() {}

    /** A browser sends no credentials with one, and Spring Security would check any that came. */
    public static boolean is(RequestFacts request) {
        return request.method().equals("OPTIONS")
                && request.header(HttpHeaders.ORIGIN) != null
                && request.header(HttpHeaders.ACCESS_CONTROL_REQUEST_METHOD) != null
                && request.header(HttpHeaders.AUTHORIZATION) == null;
    }
}
