package dev.ratelimit.integration.ai;

import dev.ratelimit.aop.Caller;
import dev.ratelimit.aop.Callers;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.DefaultAroundAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.Advisor;
import org.springframework.ai.chat.client.advisor.api.AdvisorChain;
import org.springframework.ai.chat.client.advisor.api.BaseAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.CallAdvisor;
import org.springframework.ai.chat.client.advisor.api.CallAdvisorChain;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.ai.chat.client.advisor.observation.AdvisorObservationConvention;
import org.springframework.core.Ordered;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Comes first in a chain, where the caller is still known, and keeps it for the tools and the later rounds of a stream.
 * It also puts the {@link ChargingAdvisor} last, where each round's whole prompt and own usage can be seen.
 *
 * @param charging null if it only carries the caller
 */
record CallerAdvisor(
        Callers callers,
        @Nullable ChargingAdvisor charging,
        @Nullable AdvisorObservationConvention convention) implements CallAdvisor, StreamAdvisor {

    @Override
    public ChatClientResponse adviseCall(ChatClientRequest request, CallAdvisorChain chain) {
        return (charging == null ? chain : rest(chain, chain.getCallAdvisors(), charging)).nextCall(request);
    }

    @Override
    public Flux<ChatClientResponse> adviseStream(ChatClientRequest request, StreamAdvisorChain chain) {
        Mono<Caller> ofThread = identified(callers.current()).cache();
        Flux<ChatClientResponse> stream = Mono.deferContextual(context ->
                        context.getOrDefault(Caller.class, null) instanceof Caller known ? identified(known) : ofThread)
                .flatMapMany(caller -> (charging == null ? chain : rest(chain, chain.getStreamAdvisors(), charging))
                        .nextStream(request)
                        .contextWrite(context -> context.put(Caller.class, caller)));
        return charging == null ? stream : new Resubscription(stream).adviseStream(request, chain);
    }

    /** The caller with its user, so that any thread can read both. */
    static Mono<Caller> identified(Caller caller) {
        Mono<?> identification = caller.identification() instanceof Mono<?> pending ? pending : Mono.empty();
        return identification.then(Mono.fromSupplier(() -> caller.apart(null)));
    }

    private BaseAdvisorChain rest(AdvisorChain chain, List<? extends Advisor> all, Advisor last) {
        List<Advisor> advisors = new ArrayList<>(all.subList(all.indexOf(this) + 1, all.size()));
        advisors.add(last);
        return DefaultAroundAdvisorChain.builder(chain.getObservationRegistry())
                .observationConvention(convention)
                .pushAll(advisors)
                .build();
    }

    @Override
    public String getName() {
        return "RateLimitCaller";
    }

    @Override
    public int getOrder() {
        return Ordered.HIGHEST_PRECEDENCE + 1;
    }
}
