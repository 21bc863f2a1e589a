package dev.ratelimit.engine;

/** The call lacks a key that a policy requires, or its cost makes no sense. Over HTTP that is a 400. */
public final class InvalidRequestException extends IllegalArgumentException {

    private static final long serialVersionUID = 1;

    private final String policy;

    public InvalidRequestException(String policy, String reason) {
        super(reason);
        this.policy = policy;
    }

    public String policy() {
        return policy;
    }
}
