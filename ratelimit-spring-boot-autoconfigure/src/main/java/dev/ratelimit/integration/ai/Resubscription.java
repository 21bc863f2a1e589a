package dev.ratelimit.integration.ai;

import static java.util.Objects.requireNonNull;

import java.util.Deque;
import org.springframework.ai.chat.client.ChatClientRequest;
import org.springframework.ai.chat.client.ChatClientResponse;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisor;
import org.springframework.ai.chat.client.advisor.api.StreamAdvisorChain;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.core.Ordered;
import reactor.core.publisher.Flux;

/**
 * Has each subscription to a stream charged. A chain gives up an advisor for each subscription, so a {@code retry} after a
 * refusal would go on with the next one, and reach the model. This takes the place of those that are left.
 */
record Resubscription(Flux<ChatClientResponse> charged) implements StreamAdvisor {

    @Override
    @SuppressWarnings("unchecked") // The field's declared type.
    public Flux<ChatClientResponse> adviseStream(ChatClientRequest request, StreamAdvisorChain chain) {
        Deque<StreamAdvisor> left = (Deque<StreamAdvisor>)
                requireNonNull(new DirectFieldAccessor(chain).getPropertyValue("streamAdvisors"));
        left.clear();
        left.push(this);
        return charged;
    }

    @Override
    public String getName() {
        return "RateLimitCaller";
    }

    @Override
    public int getOrder() {
        return Ordered.HIGHEST_PRECEDENCE;
    }
}
