package dev.ratelimit.aop;

import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Verdict;
import dev.ratelimit.expression.Identities;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.rule.Exchange;
import dev.ratelimit.rule.Surroundings;
import dev.ratelimit.security.ReactiveSecurity;
import java.lang.reflect.Method;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** Limits methods that return a publisher. Each subscription is a call: it is charged, and only then runs the method. */
final class ReactiveCalls {

    private final Engine engine;
    private final Surroundings surroundings;
    private final Identities identities;

    ReactiveCalls(Engine engine, Surroundings surroundings, Identities identities) {
        this.engine = engine;
        this.surroundings = surroundings;
        this.identities = identities;
    }

    /** Such a thread serves many requests, which would all stand still while it waited for Redis. */
    static void refuseToBlock(Method method) {
        if (Schedulers.isInNonBlockingThread()) {
            throw new IllegalStateException(
                    "@RateLimited on " + method.getDeclaringClass().getSimpleName() + "."
                            + method.getName() + " would block the thread "
                            + Thread.currentThread().getName()
                            + ". Make the method return a Mono or Flux, or call it on Schedulers.boundedElastic().");
        }
    }

    Object limit(Guard guard, ProxyMethodInvocation invocation) {
        Plan plan = new Plan(guard, invocation);
        return guard.method().getReturnType() == Mono.class
                ? Mono.deferContextual(plan::mono)
                : Flux.deferContextual(plan::flux);
    }

    /** A call that awaits its subscribers, with what the calling thread knew, since they may come on others. */
    private final class Plan {

        private final Guard guard;
        private final ProxyMethodInvocation invocation;
        private final Thread thread = Thread.currentThread();
        private final @Nullable Exchange ofThread = surroundings.exchange();
        private final @Nullable Identity userOfThread;

        Plan(Guard guard, ProxyMethodInvocation invocation) {
            this.guard = guard;
            this.invocation = invocation;
            this.userOfThread = ofThread != null
                    ? ofThread.identity()
                    : surroundings.identities().get();
            if (ofThread != null) {
                // The exchange remembers it, for a subscription that comes when a servlet request is over.
                var unused = ofThread.ip();
            }
        }

        Mono<Object> mono(ContextView context) {
            ReactiveExchange request = context.getOrDefault(ReactiveExchange.class, null);
            Scheduler home = home(request);
            return user(request).flatMap(user -> {
                Call call = begin(request, user.orElse(userOfThread));
                return charge(call, request, home)
                        .flatMap(verdict -> Mono.from(answer(call, verdict)))
                        .doOnSuccess(value -> call.end(null))
                        .doOnError(call::end)
                        .doOnCancel(call::leave);
            });
        }

        Flux<Object> flux(ContextView context) {
            ReactiveExchange request = context.getOrDefault(ReactiveExchange.class, null);
            Scheduler home = home(request);
            return user(request).flatMapMany(user -> {
                Call call = begin(request, user.orElse(userOfThread));
                return charge(call, request, home)
                        .flatMapMany(verdict -> answer(call, verdict))
                        .doOnComplete(() -> call.end(null))
                        .doOnError(call::end)
                        .doOnCancel(call::leave);
            });
        }

        /** A subscriber on a thread that may block goes on on another such thread. */
        private Scheduler home(@Nullable ReactiveExchange request) {
            if (!Schedulers.isInNonBlockingThread()) {
                return Schedulers.boundedElastic();
            }
            return request != null ? request.home() : Schedulers.parallel();
        }

        private Mono<Optional<Identity>> user(@Nullable ReactiveExchange request) {
            if (!guard.needsUser()) {
                return Mono.just(Optional.empty());
            }
            Mono<Identity> ofRequest =
                    request == null ? Mono.empty() : request.identify().then(Mono.fromSupplier(request::identity));
            return ReactiveSecurity.context()
                    .mapNotNull(identities::of)
                    .switchIfEmpty(ofRequest)
                    .singleOptional();
        }

        private Call begin(@Nullable ReactiveExchange request, @Nullable Identity user) {
            Exchange exchange = request != null ? request : ofThread;
            Scope scope = new Scope(exchange, () -> user, guard.parameterNames(), invocation.getArguments());
            return new Call(engine, guard, invocation.invocableClone(), exchange, scope);
        }

        private Mono<Verdict> charge(Call call, @Nullable ReactiveExchange request, Scheduler home) {
            // Spring MVC subscribes on the request's thread, whose thread-locals a controller method expects.
            boolean stays = request == null
                    && call.isHandler()
                    && Thread.currentThread().equals(thread);
            return stays
                    ? Mono.fromSupplier(call::charge)
                    : Mono.defer(() -> Verdicts.await(call.chargeAsync(), () -> home));
        }
    }

    private static Publisher<?> answer(Call call, Verdict verdict) {
        try {
            return call.answer(verdict) instanceof Publisher<?> result ? result : Mono.empty();
        } catch (Throwable failure) {
            return Mono.error(failure);
        }
    }
}
