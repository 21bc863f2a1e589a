package dev.ratelimit.benchmarks.contenders;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** The thinnest filter that sends our headers: it matches no path, and takes the forwarded address on trust. */
final class PeerFilter extends HttpFilter {

    private static final byte[] PROBLEM = """
            {"title":"Too Many Requests","status":429,"policy":"user"}""".getBytes(UTF_8);

    private final PeerLimiter limiter;
    private final String limit;
    private final long secondsPerPermit;

    PeerFilter(PeerLimiter limiter) {
        this.limiter = limiter;
        this.limit = Long.toString(limiter.setup().allowance());
        this.secondsPerPermit = 1 + Setup.PERIOD.toSeconds() / limiter.setup().allowance();
    }

    @Override
    protected void doFilter(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        String address = limiter.setup().threeLimits() ? request.getHeader(ApiClient.ADDRESS_HEADER) : "";
        long remaining = limiter.take(new Caller(request.getHeader(ApiClient.USER_HEADER), address));
        response.setHeader("X-RateLimit-Limit", limit);
        response.setHeader("X-RateLimit-Remaining", Long.toString(Math.max(0, remaining)));
        response.setHeader("X-RateLimit-Reset", Long.toString(System.currentTimeMillis() / 1000 + secondsPerPermit));
        if (remaining != Buckets.REFUSED) {
            chain.doFilter(request, response);
            return;
        }
        response.setStatus(429);
        response.setHeader("Retry-After", Long.toString(secondsPerPermit));
        response.setContentType("application/problem+json");
        response.setContentLength(PROBLEM.length);
        response.getOutputStream().write(PROBLEM);
    }

    @Override
    public void destroy() {
        limiter.close();
    }
}
