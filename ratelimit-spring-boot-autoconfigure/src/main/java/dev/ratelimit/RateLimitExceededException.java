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

    /** It says when to return, since a model is shown a tool's exception by its message. */
    @Override
    public String getMessage() {
        // The decision is not serialised.
        return super.getMessage()
                + (decision == null
                        ? ""
                        : decision.retryAfter()
                                .map(wait -> ". Try again in "
                                        + Math.max(1, wait.plusMillis(999).toSeconds()) + " seconds.")
                                .orElse(
                                        ". Waiting will not help: it can never fit the limit, or the caller is blocked."));
    }

    public Decision getDecision() {
        return decision;
    }
}
