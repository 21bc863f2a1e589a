package dev.ratelimit.web.reactive;

import dev.ratelimit.address.Address;
import dev.ratelimit.aop.ReactiveExchange;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.rule.Ledger;
import dev.ratelimit.security.ReactiveSecurity;
import dev.ratelimit.web.ClientAddresses;
import dev.ratelimit.web.Destination;
import dev.ratelimit.web.Failures;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.util.MultiValueMap;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;

/**
 * One WebFlux request, from the first filter to its end. Expressions cannot wait, so what they need is fetched before
 * they run: see {@link #identify}, {@link #locate} and {@link #readForm}.
 */
final class WebFluxExchange implements ReactiveExchange {

    private static final String ATTRIBUTE = WebFluxExchange.class.getName();

    private final ReactiveSupport support;
    private final Arrival arrival;
    private final Ledger ledger;

    final Passage passage = new Passage();
    final Reply reply;

    private volatile ServerWebExchange exchange;
    private volatile @Nullable Identity identity;
    private volatile @Nullable Destination destination;
    private volatile @Nullable MultiValueMap<String, String> form;
    private volatile @Nullable Throwable refusedCall;
    private @Nullable Address address;
    private @Nullable String ip;

    WebFluxExchange(ReactiveSupport support, ServerWebExchange exchange, Arrival arrival) {
        this.support = support;
        this.exchange = exchange;
        this.arrival = arrival;
        this.ledger = new Ledger(support.web.engine());
        this.reply = new Reply(support, exchange, ledger);
        exchange.getAttributes().put(ATTRIBUTE, this);
    }

    /** Later stages bring the request as more filters have changed it. Null if it did not pass the first filter. */
    static @Nullable WebFluxExchange of(ServerWebExchange exchange) {
        WebFluxExchange known = exchange.getAttribute(ATTRIBUTE);
        if (known != null) {
            known.exchange = exchange;
        }
        return known;
    }

    ServerWebExchange exchange() {
        return exchange;
    }

    @Override
    public Ledger ledger() {
        return ledger;
    }

    @Override
    public Scheduler home() {
        return arrival.eventLoop();
    }

    @Override
    public @Nullable Address address() {
        ip();
        return address;
    }

    @Override
    public synchronized String ip() {
        if (ip == null) {
            ClientAddresses addresses = support.addresses(arrival);
            address = addresses.resolve(arrival.peer(), arrival::lines);
            ip = addresses.counted(address);
        }
        return ip;
    }

    @Override
    public Mono<Void> identify() {
        return identity != null
                ? Mono.empty()
                : exchange.getPrincipal()
                        .cast(Object.class)
                        .switchIfEmpty(ReactiveSecurity.context())
                        .doOnNext(source -> identity = support.identities.of(source))
                        .then();
    }

    @Override
    public @Nullable Identity identity() {
        return identity;
    }

    /** Finds the handler that it will reach. */
    Mono<Destination> locate() {
        Destination known = destination;
        return known != null
                ? Mono.just(known)
                : support.handlers
                        .find(new Rehearsal(exchange, new HttpHeaders()))
                        .doOnNext(found -> destination = found);
    }

    /** The request now has another path. */
    void rerouted() {
        destination = null;
    }

    private Destination destination() {
        Destination known = destination;
        return known != null ? known : Handlers.destination(exchange, null);
    }

    @Override
    public String route() {
        return destination().route();
    }

    @Override
    public @Nullable String pathVariable(String name) {
        return destination().pathVariable(name);
    }

    @Override
    public boolean isHandledBy(Method method) {
        return Destination.isMethod(exchange.getAttribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE), method);
    }

    @Override
    public void callFailed(Throwable failure) {
        if (Failures.ours(failure) != null) {
            refusedCall = failure;
        }
    }

    /** The exception of the last annotated call that was refused. */
    @Nullable
    Throwable refusedCall() {
        return refusedCall;
    }

    /** After it, {@link #exchange} is the one to pass on. */
    Mono<Void> readForm() {
        if (form != null || !FormRequest.isOne(exchange.getRequest())) {
            return Mono.empty();
        }
        return FormRequest.read(exchange)
                .doOnNext(read -> exchange = read)
                .flatMap(read -> read.getFormData().onErrorComplete())
                .doOnNext(fields -> form = fields)
                .then();
    }

    /** WebFlux reads the query in some places and the form in others, so where the two differ neither counts. */
    @Override
    public @Nullable String param(String name) {
        MultiValueMap<String, String> fields = form;
        String posted = fields == null ? null : fields.getFirst(name);
        String queried = exchange.getRequest().getQueryParams().getFirst(name);
        if (posted == null) {
            return queried;
        }
        return queried == null || queried.equals(posted) ? posted : null;
    }

    boolean isAmbiguous(String name) {
        MultiValueMap<String, String> fields = form;
        return fields != null && fields.getFirst(name) != null && param(name) == null;
    }

    @Override
    public String method() {
        return request().getMethod().name();
    }

    @Override
    public @Nullable String apiKey() {
        return header(support.web.apiKeyHeader());
    }

    @Override
    public @Nullable String header(String name) {
        return request().getHeaders().getFirst(name);
    }

    @Override
    public ServerHttpRequest request() {
        return exchange.getRequest();
    }

    /** {@link Reply} reads the ledger when the response is committed. */
    @Override
    public void announce() {}
}
