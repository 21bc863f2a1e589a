package dev.ratelimit.web.servlet;

import dev.ratelimit.Refusal;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.web.PasswordAttempts;
import dev.ratelimit.web.PasswordAttempts.Attempt;
import dev.ratelimit.web.Preflight;
import dev.ratelimit.web.Probes;
import dev.ratelimit.web.servlet.Passage.Stage;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;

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
    private final Probes probes = new Probes(passwords);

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
                boolean watched = support.isSecured() && exchange.ledger().awaitsEnd();
                proceed(exchange, watched ? new LoginWatch(request, exchange.passage) : request, response, chain);
            }
            failed = false;
        } catch (ServletException | RuntimeException failure) {
            // Thrown where Spring MVC could not answer it, such as in a later filter.
            Refusal refusal = support.failures.refusalFor(failure);
            if (refusal == null || response.isCommitted()) {
                throw failure;
            }
            exchange.refuse(refusal, response);
            failed = false;
        } finally {
            if (exchange.passage.attempt != null) {
                exchange.passage.attempt.abandon();
            }
            end.dispatchEnded(request, failed);
        }
    }

    private boolean admitEarly(ServletExchange exchange, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        Passage passage = exchange.passage;
        List<Rule> early = passage.rules.early(match(exchange, request), support.isSecured());
        if (!early.isEmpty()
                && !exchange.admit(() -> exchange.ledger().admit(early, new Scope(exchange, () -> null)), response)) {
            return false;
        }
        if (passage.rules.deferred().isEmpty() || !mayCarryPassword(exchange, response)) {
            return true;
        }
        Attempt attempt = passwords.begin(exchange, exchange.sessionIdentity());
        passage.attempt = attempt;
        return exchange.admit(() -> attempt.charge(passage.rules.deferred()), response);
    }

    /** Basic and Digest credentials, logins, and posts that only a filter could answer. */
    private boolean mayCarryPassword(ServletExchange exchange, HttpServletResponse response) {
        return PasswordAttempts.isInHeaderOf(exchange)
                || support.security.isLogin(exchange.request(), response)
                || (exchange.method().equals("POST") && !Handlers.isController(exchange.destination()));
    }

    private static void proceed(
            ServletExchange exchange, HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        Passage passage = exchange.passage;
        if (passage.rules.deferred().isEmpty() || passage.attempt != null) {
            chain.doFilter(request, response);
            if (passage.attempt != null && passage.stage != Stage.THROUGH) {
                passage.attempt.resolve(null);
            }
        } else {
            EarlyAnswer answer = new EarlyAnswer(exchange, response);
            chain.doFilter(request, answer);
            answer.admit();
        }
        if (passage.stage != Stage.THROUGH) {
            // Authentication has answered, and an annotated error page must not undo what that cost.
            exchange.ledger().confirm();
            if (passage.probe != null) {
                passage.probe.failed();
            }
        }
    }

    /** It also sees where a filter or a forward has sent the request, and so may run more than once. */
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
        if (passage.stage == Stage.REFUSED) {
            return false;
        }
        boolean first = passage.stage != Stage.THROUGH;
        List<Rule> matching = match(exchange, request);
        if (first && type == DispatcherType.FORWARD && support.isSecured() && exchange.identity() == null) {
            return admitForwardedAnswer(exchange, passage.rules.defer(matching), response);
        }
        passage.stage = Stage.THROUGH;
        if (first && passage.probe != null) {
            passage.probe.passed();
        }
        exchange.expose();
        List<Rule> rules = passage.rules.late(matching);
        if (rules.isEmpty() && !exchange.ledger().awaitsEnd()) {
            return true;
        }
        Identity identity = exchange.identity();
        if (first && passage.attempt != null) {
            passage.attempt.resolve(identity);
        }
        return rules.isEmpty()
                || exchange.admit(() -> exchange.ledger().admit(rules, new Scope(exchange, () -> identity)), response);
    }

    /** Authentication is answering by a forward, as to a login page, and whoever was guessed still pays. */
    private static boolean admitForwardedAnswer(
            ServletExchange exchange, boolean moreRules, HttpServletResponse response) throws IOException {
        Passage passage = exchange.passage;
        Attempt attempt = passage.attempt;
        // A password may have been checked, whatever becomes of the page.
        exchange.ledger().confirm();
        boolean admitted = attempt == null
                ? new EarlyAnswer(exchange, response).admit()
                : !moreRules || exchange.admit(() -> attempt.charge(passage.rules.deferred()), response);
        exchange.ledger().confirm();
        return admitted;
    }

    /** The rules that match the request, unless it has been matched as it is now. */
    private List<Rule> match(ServletExchange exchange, HttpServletRequest request) {
        Passage passage = exchange.passage;
        if (!support.web.engine().enabled()
                || (passage.uri.equals(request.getRequestURI()) && passage.method.equals(request.getMethod()))) {
            return List.of();
        }
        passage.uri = request.getRequestURI();
        passage.method = request.getMethod();
        exchange.rerouted();
        return Preflight.is(exchange) ? List.of() : routes.get().match(request, () -> mayBeExempt(exchange));
    }

    private boolean mayBeExempt(ServletExchange exchange) {
        Probes.Probe probe = probes.begin(exchange);
        exchange.passage.probe = probe;
        return probe == null || probe.isExempt();
    }
}
