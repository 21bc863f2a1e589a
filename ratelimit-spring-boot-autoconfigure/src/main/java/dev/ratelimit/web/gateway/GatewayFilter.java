package dev.ratelimit.web.gateway;

import dev.ratelimit.key.Address;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Objects;

/**
 * Answers checks on the servlet stack. It reads the path as it was sent: by the container's own reading, dot segments
 * in the path that Envoy appends would lead out of the prefix and into the application.
 */
final class GatewayFilter implements Filter {

    private final Gateway gateway;

    GatewayFilter(Gateway gateway) {
        this.gateway = gateway;
    }

    @Override
    public void doFilter(ServletRequest servletRequest, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        HttpServletRequest request = (HttpServletRequest) servletRequest;
        String path = request.getRequestURI().substring(request.getContextPath().length());
        if (!CheckRequest.isAt(path)) {
            chain.doFilter(request, response);
            return;
        }
        CheckRequest check = new CheckRequest(
                request.getMethod(),
                path,
                request.getQueryString(),
                Address.parse(Objects.requireNonNullElse(request.getRemoteAddr(), "")),
                name -> Collections.list(request.getHeaders(name)));
        write(gateway.decide(check), (HttpServletResponse) response);
    }

    private static void write(CheckResponse answer, HttpServletResponse response) throws IOException {
        byte[] body = answer.body().getBytes(StandardCharsets.UTF_8);
        response.setStatus(answer.status());
        answer.headers().forEach(response::setHeader);
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }
}
