package dev.ratelimit;

/** A call was refused. A web application answers it with the usual refusal, unless it has a handler for this type. */
public class RateLimitExceededException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final transient Decision decision;

    public RateLimitExceededException(Decision decision) {
        // No stack trace: under a flood this is the common path.
        super("Refused by rate limit policy '" + decision.policy() + "'", null, true, false);
        this.decision = decision;
    }

    public Decision getDecision() {
        return decision;
    }
}
