package dev.ratelimit.client;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;

/**
 * A call to another service was not sent. The limit is not that of the application's own caller, so a web application
 * answers with 503 and the wait, unless it has a handler for this type or its superclass.
 */
public final class OutgoingCallRefusedException extends RateLimitExceededException {

    private static final long serialVersionUID = 1;

    public OutgoingCallRefusedException(Decision decision) {
        super(decision);
    }
}
