package dev.ratelimit.web.servlet;

import dev.ratelimit.expression.Identities;
import dev.ratelimit.rule.Exchange;
import dev.ratelimit.web.Failures;
import dev.ratelimit.web.WebSettings;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** What the servlet stack's entry points share, and where they find a request's exchange. */
public final class ServletSupport {

    private static final String EXCHANGE = ServletExchange.class.getName();

    final WebSettings web;
    final Identities identities;
    final Handlers handlers;
    final SecurityChain security;
    final Cors cors;
    final Failures failures;

    public ServletSupport(WebSettings web, Identities identities, ApplicationContext beans) {
        this.web = web;
        this.identities = identities;
        this.handlers = new Handlers(beans);
        this.security = new SecurityChain(beans);
        this.cors = new Cors(beans, security, handlers);
        this.failures = new Failures(web.responses(), beans);
    }

    /** Whether Spring Security's filters authenticate requests. */
    public boolean isSecured() {
        return security.isPresent();
    }

    /** The exchange of the calling thread's request. */
    public @Nullable Exchange current() {
        if (RequestContextHolder.getRequestAttributes() instanceof ServletRequestAttributes attributes
                && attributes.getResponse() != null) {
            return exchange(attributes.getRequest(), attributes.getResponse());
        }
        return null;
    }

    /** Made at the first stage that needs it. Later stages bring the request as more filters have wrapped it. */
    ServletExchange exchange(HttpServletRequest request, HttpServletResponse response) {
        ServletExchange exchange = existing(request);
        if (exchange == null) {
            exchange = new ServletExchange(this, request, response);
            request.setAttribute(EXCHANGE, exchange);
        } else {
            exchange.reached(request);
        }
        return exchange;
    }

    @Nullable
    ServletExchange existing(ServletRequest request) {
        return request.getAttribute(EXCHANGE) instanceof ServletExchange exchange ? exchange : null;
    }
}
