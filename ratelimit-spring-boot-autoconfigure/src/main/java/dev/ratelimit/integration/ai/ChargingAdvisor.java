package dev.ratelimit.integration.ai;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.aop.Caller;
import dev.ratelimit.aop.Callers;
import dev.ratelimit.client.ChatRateLimiter;
import dev.ratelimit.client.OutgoingCallRefusedException;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.PermitRequest;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.UncountedDecision;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.expression.Tokens;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.web.client.BlockingWaiter;
import dev.ratelimit.web.client.Pacer;
import dev.ratelimit.web.client.ScheduledWaiter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.core.Ordered;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** Has each call to the model wait for its turn under some policies, and pay for its tokens. */
final class ChargingAdvisor implements CallAdvisor, StreamAdvisor {

    /** What all of an application's advisors share. */
    record Parts(
            Engine engine,
            Callers callers,
            TokenEstimates estimates,
            BlockingWaiter waiter,
            Semaphore sleepingStreams,
            int ipv6Prefix) {}

    private final Parts parts;
    private final List<Policy> policies;
    private final Pacer pacer;

    ChargingAdvisor(Parts parts, List<Policy> policies) {
        this.parts = parts;
        this.policies = policies;
        Policy vendor = Collections.min(
                policies,
                Comparator.comparing((Policy policy) -> policy.mode() != Mode.ENFORCE)
                        .thenComparing(policy -> !isVendors(policy)));
        this.pacer = new Pacer(parts.engine, vendor, parts.ipv6Prefix);
    }

    private static boolean isVendors(Policy policy) {
        return policy.keyExpression().is("global");
    }

    @Override
    public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
        if (!parts.engine.enabled()) {
            return chain.nextCall(request);
        }
        ModelCall call = prepare(request, parts.callers.current());
        try {
            call.begin(parts.waiter.awaitTurn(() -> pacer.turn(ClientKey.GLOBAL, call.requests(), parts.waiter)));
        } catch (OutgoingCallRefusedException refused) {
            throw toItsParty(refused);
        } catch (IOException interrupted) {
            throw new UncheckedIOException(interrupted);
        }
        try {
            ChatClientResponse response = chain.nextCall(request);
            call.receive(response.chatResponse()).join();
            call.complete();
            return response;
        } catch (RuntimeException | Error failure) {
            call.fail(failure).join();
            throw failure;
        }
    }

    @Override
    public Flux<ChatClientResponse> adviseStream(ChatClientRequest request, StreamAdvisorChain chain) {
        if (!parts.engine.enabled()) {
            return chain.nextStream(request);
        }
        boolean mayBlock = policies.stream()
                .flatMap(policy -> policy.expressions().values().stream())
                .anyMatch(Expression::callsOut);
        Flux<ChatClientResponse> stream = Flux.deferContextual(context -> {
            ModelCall call = prepare(request, context.get(Caller.class));
            ScheduledWaiter waiter = new ScheduledWaiter(parts.engine, parts.sleepingStreams, mayBlock);
            return waiter.claim(pacer.turn(ClientKey.GLOBAL, call.requests(), waiter))
                    .onErrorMap(OutgoingCallRefusedException.class, this::toItsParty)
                    .doOnNext(call::begin)
                    .flatMapMany(turn -> chain.nextStream(request)
                            .doOnNext(chunk -> {
                                var unused = call.receive(chunk.chatResponse());
                            })
                            .doOnComplete(call::complete)
                            .doOnError(failure -> {
                                var unused = call.fail(failure);
                            })
                            .doOnCancel(call::cancel));
        });
        return mayBlock ? stream.subscribeOn(Schedulers.boundedElastic()) : stream;
    }

    private ModelCall prepare(ChatClientRequest request, Caller caller) {
        ExpressionRoot root = new ExpressionRoot(caller.facts(), caller::identity);
        Tokens estimate = parts.estimates.of(request.prompt());
        root.useTokens(estimate);
        Object named = request.context().get(ChatRateLimiter.KEY);
        List<PermitRequest> requests = named == null
                ? PermitRequest.of(policies, root, PermitRequest.Basis.CALL, parts.engine.keyStates())
                : policies.stream()
                        .flatMap(policy -> Stream.ofNullable(request(policy, named.toString(), root)))
                        .toList();
        for (PermitRequest each : requests) {
            if (each.key().equals(ClientKey.NO_ADDRESS)
                    && caller.facts() == null
                    && each.policy().mode() == Mode.ENFORCE) {
                throw new IllegalStateException(
                        "The policy '" + each.policy().name()
                                + "' cannot tell who is calling the model. Outside a request, set the advisor parameter ChatRateLimiter.KEY.");
            }
        }
        return new ModelCall(pacer, parts.estimates, requests, root, estimate);
    }

    private @Nullable PermitRequest request(Policy policy, String key, ExpressionRoot root) {
        PermitRequest free =
                policy.requestForNamed(policy.keyNamed(key, parts.ipv6Prefix), 0, root, parts.engine.keyStates());
        return free == null ? null : free.withCost(Math.max(0, policy.costOf(free.key(), root)));
    }

    /** The caller is told of its own quota, and not of the vendor's. */
    private RateLimitExceededException toItsParty(OutgoingCallRefusedException refused) {
        Decision decision = refused.getDecision();
        boolean paused = decision instanceof UncountedDecision uncounted
                && uncounted.reason() == UncountedDecision.Reason.PAUSED;
        return paused
                        || policies.stream()
                                .anyMatch(policy ->
                                        isVendors(policy) && policy.name().equals(decision.policy()))
                ? refused
                : new RateLimitExceededException(decision);
    }

    @Override
    public String getName() {
        return "RateLimit";
    }

    @Override
    public int getOrder() {
        return Ordered.LOWEST_PRECEDENCE - 1;
    }
}
