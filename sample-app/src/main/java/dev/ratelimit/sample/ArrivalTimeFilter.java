package dev.ratelimit.sample;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/** Tells the playground when a request reached the server, since a browser queues requests before it sends them. */
@Component
@Order(Ordered.HIGHEST_PRECEDENCE)
class ArrivalTimeFilter extends OncePerRequestFilter {

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        if (request.getServletPath().startsWith("/playground/")) {
            response.setHeader("Playground-Arrived", Long.toString(System.currentTimeMillis()));
        }
        chain.doFilter(request, response);
    }
}
