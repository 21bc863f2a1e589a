package dev.ratelimit.web.reactive;

import dev.ratelimit.Refusal;
import dev.ratelimit.aop.ReactiveExchange;
import dev.ratelimit.aop.Verdicts;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Identities;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.web.PasswordAttempts;
import dev.ratelimit.web.Preflight;
import dev.ratelimit.web.Probes;
import dev.ratelimit.web.Readings;
import dev.ratelimit.web.Route;
import dev.ratelimit.web.Routes;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.PathContainer;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.reactive.resource.ResourceWebHandler;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilterChain;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Mono;

/**
 * Applies the policies that match a request's path, in two stages around authentication.
 *
 * <p>Before it, the policies that need no identity are charged, so that floods are refused cheaply and failed logins
 * count. The others are charged after it; and if authentication answers the request itself, they are charged as the
 * anonymous request that it was.
 */
public final class RateLimitWebFilters {

    private static final Mono<Boolean> ADMITTED = Mono.just(true);

    private final ReactiveSupport support;
    private final Supplier<Routes> routes;
    private final PasswordAttempts passwords = new PasswordAttempts();
    private final Probes probes = new Probes(passwords);
    private final Needs needs;

    /** The routes depend on WebFlux's own beans, which may be made after the filters. */
    public RateLimitWebFilters(ReactiveSupport support, List<Route> declared, Supplier<Routes> routes) {
        this.support = support;
        this.routes = routes;
        this.needs = new Needs(declared);
    }

    public Mono<Void> beforeAuthentication(ServerWebExchange web, WebFilterChain chain) {
        if (support.managementContext(web) != null) {
            return chain.filter(web);
        }
        return Mono.deferContextual(context -> {
            Arrival arrival = context.<Arrival>getOrEmpty(Arrival.class).orElseGet(() -> new Arrival(web.getRequest()));
            WebFluxExchange exchange = new WebFluxExchange(support, web, arrival);
            RequestEnd end = new RequestEnd(exchange, web.getResponse(), support.identities);
            return admitEarly(exchange)
                    .flatMap(admitted -> admitted ? proceed(exchange, chain) : Mono.empty())
                    .onErrorResume(failure -> answer(failure, exchange, web))
                    .doOnSuccess(none -> end.completed())
                    .doOnError(failure -> end.failed())
                    .doOnCancel(end::cancelled)
                    .contextWrite(downstream -> downstream.put(ReactiveExchange.class, exchange));
        });
    }

    /** For our exceptions from where no controller could answer them, such as a later filter. */
    private Mono<Void> answer(Throwable failure, WebFluxExchange exchange, ServerWebExchange web) {
        Refusal refusal = web.getResponse().isCommitted() ? null : support.failures.refusalFor(failure);
        return refusal == null ? Mono.error(failure) : exchange.reply.refuse(refusal, web);
    }

    private Mono<Boolean> admitEarly(WebFluxExchange exchange) {
        List<Rule> rules = match(exchange);
        if (rules.isEmpty()) {
            return ADMITTED;
        }
        List<Rule> early = exchange.passage.rules.early(rules, support.secured);
        return needs.fetch(rules, exchange)
                .then(Mono.defer(() -> admit(early, exchange)))
                .flatMap(admitted -> admitted ? admitPassword(exchange) : Mono.just(false));
    }

    private Mono<Boolean> admit(List<Rule> rules, WebFluxExchange exchange) {
        if (rules.isEmpty()) {
            return ADMITTED;
        }
        Mono<Verdict> verdict = Mono.defer(() -> Verdicts.await(
                exchange.ledger().admitAsync(rules, new Scope(exchange, exchange::identity)), exchange::home));
        return exchange.reply.admit(verdict, exchange.exchange());
    }

    private Mono<Boolean> admitPassword(WebFluxExchange exchange) {
        return mayCarryPassword(exchange)
                .flatMap(may -> may
                        ? signedIn(exchange).flatMap(user -> chargeOnAGuess(exchange, user.orElse(null)))
                        : ADMITTED);
    }

    private Mono<Optional<Identity>> signedIn(WebFluxExchange exchange) {
        Mono<WebSession> session = support.secured ? exchange.exchange().getSession() : Mono.empty();
        return session.mapNotNull(loaded -> support.identities.of(loaded.getAttribute(Identities.SESSION_CONTEXT)))
                .singleOptional();
    }

    private Mono<Boolean> chargeOnAGuess(WebFluxExchange exchange, @Nullable Identity signedIn) {
        Passage passage = exchange.passage;
        PasswordAttempts.Attempt attempt = passwords.begin(exchange, signedIn);
        passage.attempt = attempt;
        Mono<Verdict> verdict = onWorker(exchange, () -> {
            Verdict charged = attempt.charge(passage.rules.deferred());
            if (passage.over) {
                attempt.abandon();
            }
            return charged;
        });
        return exchange.reply.admit(verdict, exchange.exchange());
    }

    /** Basic and Digest credentials, forms, and posts that only a filter could answer. */
    private Mono<Boolean> mayCarryPassword(WebFluxExchange exchange) {
        if (exchange.passage.rules.deferred().isEmpty()) {
            return Mono.just(false);
        }
        boolean post = exchange.method().equals("POST");
        if (PasswordAttempts.isInHeaderOf(exchange)
                || (post && support.secured && FormRequest.isOne(exchange.request()))) {
            return Mono.just(true);
        }
        return post
                ? exchange.locate()
                        .map(found -> found.handler() == null || found.handler() instanceof ResourceWebHandler)
                : Mono.just(false);
    }

    /** A provisional charge blocks. */
    private Mono<Verdict> onWorker(WebFluxExchange exchange, Supplier<Verdict> charge) {
        return Mono.defer(
                () -> Verdicts.await(CompletableFuture.supplyAsync(charge, support.workers::execute), exchange::home));
    }

    private Mono<Void> proceed(WebFluxExchange exchange, WebFilterChain chain) {
        Passage passage = exchange.passage;
        ServerWebExchange web = support.secured && exchange.ledger().awaitsEnd()
                ? new LoginWatch(exchange.exchange(), passage)
                : exchange.exchange();
        if (passage.rules.deferred().isEmpty() || passage.attempt != null) {
            return chain.filter(web);
        }
        // Provisionally, so that a missing key is not a 400 in place of the 401 that explains it.
        Mono<Verdict> verdict = Mono.defer(exchange::identify)
                .then(onWorker(
                        exchange,
                        () -> exchange.ledger()
                                .admitProvisionally(
                                        passage.rules.deferred(),
                                        new Scope(exchange, exchange::identity),
                                        claim -> false)));
        EarlyAnswer answer = new EarlyAnswer(web.getResponse(), passage, exchange.reply.admit(verdict, web));
        return chain.filter(web.mutate().response(answer).build())
                .onErrorResume(failure -> answer.ifAdmitted(() -> Mono.error(failure)))
                .then(Mono.defer(() -> answer.ifAdmitted(Mono::empty)));
    }

    /** It also sees where a filter has sent the request, and so may run more than once. */
    public Mono<Void> afterAuthentication(ServerWebExchange web, WebFilterChain chain) {
        WebFluxExchange exchange = WebFluxExchange.of(web);
        if (exchange == null) {
            return chain.filter(web);
        }
        Passage passage = exchange.passage;
        PasswordAttempts.Attempt attempt = passage.through ? null : passage.attempt;
        Probes.Probe probe = passage.probe;
        if (probe != null && !passage.through) {
            probe.passed();
        }
        passage.through = true;
        List<Rule> rules = passage.rules.late(match(exchange));
        if (rules.isEmpty() && !exchange.ledger().awaitsEnd()) {
            return chain.filter(web);
        }
        return needs.fetch(rules, exchange)
                .then(exchange.identify())
                .then(Mono.defer(() -> {
                    if (attempt != null) {
                        attempt.resolve(exchange.identity());
                    }
                    return admit(rules, exchange);
                }))
                .flatMap(admitted -> admitted ? chain.filter(exchange.exchange()) : Mono.empty());
    }

    /** The rules that match the request, unless it has been matched as it is now. */
    private List<Rule> match(WebFluxExchange exchange) {
        ServerHttpRequest request = exchange.request();
        ServerHttpRequest before = exchange.passage.matched;
        if (!support.web.engine().enabled() || (before != null && leadsToTheSamePlace(before, request))) {
            return List.of();
        }
        exchange.passage.matched = request;
        exchange.rerouted();
        if (routes.get().isEmpty() || Preflight.is(exchange)) {
            return List.of();
        }
        PathContainer path = request.getPath().pathWithinApplication();
        BooleanSupplier mayBeExempt = () -> mayBeExempt(exchange);
        return support.proxies && !Readings.isPlain(path.value())
                ? routes.get().matchAny(exchange.method(), Readings.of(path.value()), mayBeExempt)
                : routes.get().match(exchange.method(), path, mayBeExempt);
    }

    private static boolean leadsToTheSamePlace(ServerHttpRequest one, ServerHttpRequest other) {
        return one.getMethod().equals(other.getMethod())
                && one.getPath()
                        .pathWithinApplication()
                        .value()
                        .equals(other.getPath().pathWithinApplication().value());
    }

    private boolean mayBeExempt(WebFluxExchange exchange) {
        Probes.Probe probe = probes.begin(exchange);
        exchange.passage.probe = probe;
        return probe == null || probe.isExempt();
    }
}
