package dev.ratelimit.web.gateway;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.rule.InvalidRequestException;
import dev.ratelimit.rule.Ledger;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.web.Route;
import dev.ratelimit.web.WebSettings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/** Decides a proxy's checks, for either web stack. */
public final class Gateway {

    private static final Log log = LogFactory.getLog(Gateway.class);

    private final WebSettings web;
    private final SingletonSupplier<GatewayRoutes> routes;
    private final @Nullable String userHeader;
    private final AtomicBoolean warnedOfStranger = new AtomicBoolean();

    public Gateway(WebSettings web, List<Route> routes, @Nullable String userHeader) {
        this.web = web;
        // Later, so that start-up reports a malformed pattern among the other problems.
        this.routes = SingletonSupplier.of(() -> new GatewayRoutes(routes));
        this.userHeader = StringUtils.hasText(userHeader) ? userHeader.strip() : null;
    }

    /**
     * Evaluates the expressions on the calling thread, and completes on any. The result is a supplier because making
     * a refusal runs the application's customizers, which the caller does on a thread of its own.
     */
    CompletableFuture<Supplier<Answer>> decide(Check check) {
        return decide(check, Ledger::admitAsync);
    }

    /** Waits on the calling thread, which then counts towards {@code max-waiters}. */
    Answer decideBlocking(Check check) {
        return decide(check, (ledger, rules, scope) -> completedFuture(ledger.admit(rules, scope)))
                .join()
                .get();
    }

    private CompletableFuture<Supplier<Answer>> decide(Check check, Admission admission) {
        return admit(check, admission)
                .thenApply(answer -> check.isFromNginx() ? () -> answer.get().forNginx() : answer);
    }

    private CompletableFuture<Supplier<Answer>> admit(Check check, Admission admission) {
        if (!web.addresses().trusts(check.peer())) {
            if (!warnedOfStranger.getAndSet(true)) {
                log.warn("Refusing a gateway check from " + check.peer()
                        + ". If that is your proxy, add it to ratelimit.trusted-proxies.");
            }
            return rejected(403, "Only a trusted proxy may ask.");
        }
        String method = check.originalMethod();
        String sent = check.originalTarget();
        if (!StringUtils.hasText(method) || !StringUtils.hasText(sent)) {
            return rejected(400, "The check lacks X-Forwarded-Method or X-Forwarded-Uri.");
        }
        Target target;
        try {
            target = Target.parse(sent);
        } catch (IllegalArgumentException malformed) {
            return rejected(400, "The request's path is malformed.");
        }
        return charge(
                new OriginalRequest(check, method.toUpperCase(Locale.ROOT), target, routes.obtain(), web),
                check,
                admission);
    }

    private CompletableFuture<Supplier<Answer>> charge(OriginalRequest request, Check check, Admission admission) {
        Ledger ledger = new Ledger(web.engine());
        try {
            return admission
                    .admit(ledger, request.rules(), new Scope(request, () -> user(check)))
                    .thenApply(verdict -> {
                        // Nobody will tell of the request's end, so a policy switched on later must hold no slot.
                        ledger.release();
                        return () -> answer(verdict, ledger);
                    });
        } catch (InvalidRequestException invalid) {
            return completedFuture(() -> Answer.refusing(web.responses().refusal(invalid)));
        }
    }

    private Answer answer(Verdict verdict, Ledger ledger) {
        if (!verdict.allowed()) {
            return Answer.refusing(web.responses().refusal(verdict));
        }
        Map<String, String> headers = new LinkedHashMap<>();
        web.responses().describe(ledger.standings(), headers::put);
        return Answer.allowing(headers);
    }

    private @Nullable Identity user(Check check) {
        String name = userHeader == null ? null : check.proxyHeader(userHeader);
        return StringUtils.hasText(name) ? new Identity(name, name, Map.of()) : null;
    }

    private static CompletableFuture<Supplier<Answer>> rejected(int status, String reason) {
        return completedFuture(() -> Answer.rejecting(status, reason));
    }

    private interface Admission {
        CompletableFuture<Verdict> admit(Ledger ledger, List<Rule> rules, Scope scope);
    }
}
