package dev.ratelimit.client;

import org.springframework.ai.chat.client.advisor.api.Advisor;

/**
 * Makes advisors that charge a Spring AI {@code ChatClient}'s calls by the token. An advisor reserves an estimate before
 * the model is called, and settles with the usage that the model reports.
 *
 * <p>A refusal is a {@code RateLimitExceededException}. Under a policy with {@code key: global}, which stands for the
 * vendor, it is an {@link OutgoingCallRefusedException}.
 */
public interface ChatRateLimiter {

    /** The advisor parameter that names the caller where there is no request. It replaces every key but {@code global}. */
    String KEY = "ratelimit.key";

    /**
     * Takes from these policies, all or nothing.
     *
     * @throws IllegalArgumentException if there is none, or one is unknown
     */
    Advisor advisor(String... policies);
}
