package dev.ratelimit.web.servlet;

import dev.ratelimit.Refusal;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.rule.Rule;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Applies the policies that match a request's path, in two stages around authentication.
 *
 * <p>Before it, the policies that need no identity are charged, so that floods are refused cheaply and failed logins
 * count. The others are charged after it; and if authentication answers the request itself, they are charged as the
 * anonymous request that it was. Without Spring Security all are charged in one of the two stages, in one call.
 */
public final class RateLimitFilters {

    private final ServletSupport support;
    private final Supplier<ServletRoutes> routes;
    private final PasswordAttempts passwords = new PasswordAttempts();

    /** The routes depend on Spring MVC's own beans, which are made after the filters. */
    public RateLimitFilters(ServletSupport support, Supplier<ServletRoutes> routes) {
        this.support = support;
        this.routes = routes;
    }

    public void beforeAuthentication(ServletRequest servletRequest, ServletResponse servletResponse, FilterChain chain)
            throws IOException, ServletException {
        HttpServletRequest request = (HttpServletRequest) servletRequest;
        HttpServletResponse response = (HttpServletResponse) servletResponse;
        if (request.getDispatcherType() != DispatcherType.REQUEST) {
            chain.doFilter(request, response);
            return;
        }
        ServletExchange exchange = support.exchange(request, response);
        RequestEnd end = new RequestEnd(exchange, response);
        boolean failed = true;
        try {
            if (admitEarly(exchange, request, response)) {
                end.watch(request);
                proceed(exchange, request, response, chain);
            }
            failed = false;
        } catch (ServletException | RuntimeException failure) {
            // Thrown where Spring MVC could not answer it, such as in a later filter.
            Refusal refusal = exchange.refusalFor(failure);
            if (refusal == null || response.isCommitted()) {
                throw failure;
            }
            exchange.refuse(refusal, response);
            failed = false;
        } finally {
            exchange.passage.onResolved.run();
            end.dispatchEnded(request, failed);
        }
    }

    private boolean admitEarly(ServletExchange exchange, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        List<Rule> rules = match(exchange, request);
        List<Rule> now = rules;
        for (int i = 0; i < rules.size(); i++) {
            if (rules.get(i).mayNeedIdentity()) {
                now = split(rules, exchange.passage);
                break;
            }
        }
        List<Rule> early = now;
        if (!early.isEmpty()
                && !exchange.admit(() -> exchange.ledger().admit(early, new Scope(exchange, () -> null)), response)) {
            return false;
        }
        if (exchange.passage.deferred.isEmpty() || !PasswordAttempts.mayBeOne(exchange)) {
            return true;
        }
        exchange.passage.guessed = true;
        return exchange.admit(() -> passwords.charge(exchange), response);
    }

    /** Defers what must wait, and returns the rest. */
    private List<Rule> split(List<Rule> rules, Passage passage) {
        if (!support.isSecured()) {
            passage.deferred = rules;
            return List.of();
        }
        List<Rule> early = new ArrayList<>(rules.size());
        passage.deferred = new ArrayList<>(rules.size());
        rules.forEach(rule -> (rule.mayNeedIdentity() ? passage.deferred : early).add(rule));
        return early;
    }

    private void proceed(
            ServletExchange exchange, HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        Passage passage = exchange.passage;
        if (passage.deferred.isEmpty()) {
            chain.doFilter(request, response);
        } else if (passage.guessed) {
            chain.doFilter(request, response);
            if (!passage.through) {
                passwords.resolved(exchange, null);
            }
        } else {
            EarlyAnswer answer = new EarlyAnswer(exchange, response);
            chain.doFilter(request, answer);
            answer.admit();
        }
    }

    /** This stage also sees where a filter or a forward has sent the request. */
    public void afterAuthentication(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        if (admitLate((HttpServletRequest) request, (HttpServletResponse) response)) {
            chain.doFilter(request, response);
        }
    }

    private boolean admitLate(HttpServletRequest request, HttpServletResponse response) throws IOException {
        DispatcherType type = request.getDispatcherType();
        if (type != DispatcherType.REQUEST && type != DispatcherType.FORWARD) {
            return true;
        }
        ServletExchange exchange = support.exchange(request, response);
        Passage passage = exchange.passage;
        List<Rule> rules = match(exchange, request);
        if (type == DispatcherType.REQUEST) {
            passage.through = true;
            passage.decided = true;
            rules = rules.isEmpty()
                    ? passage.deferred
                    : Stream.concat(passage.deferred.stream(), rules.stream()).toList();
        } else if (!passage.through) {
            // Authentication is answering by a forward.
            return true;
        }
        if (rules.isEmpty() && !exchange.ledger().awaitsEnd()) {
            return true;
        }
        Identity identity = exchange.identity();
        if (passage.guessed) {
            passwords.resolved(exchange, identity);
        }
        List<Rule> late = rules;
        try {
            return late.isEmpty()
                    || exchange.admit(
                            () -> exchange.ledger().admit(late, new Scope(exchange, () -> identity)), response);
        } finally {
            passage.onResolved.run();
        }
    }

    /** The rules that match the request as it is now, and did not before. */
    private List<Rule> match(ServletExchange exchange, HttpServletRequest request) {
        Passage passage = exchange.passage;
        if (!support.web.engine().enabled()
                || (passage.uri.equals(request.getRequestURI()) && passage.method.equals(request.getMethod()))) {
            return List.of();
        }
        passage.uri = request.getRequestURI();
        passage.method = request.getMethod();
        exchange.rerouted();
        List<Rule> rules = routes.get().match(request);
        if (passage.matched.isEmpty()) {
            passage.matched = rules;
            return rules;
        }
        List<Rule> earlier = passage.matched;
        List<Rule> fresh =
                rules.stream().filter(rule -> !earlier.contains(rule)).toList();
        passage.matched = Stream.concat(earlier.stream(), fresh.stream()).toList();
        return fresh;
    }
}
