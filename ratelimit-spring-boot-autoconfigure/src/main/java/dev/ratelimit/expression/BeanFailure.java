package dev.ratelimit.expression;

/** An application's bean threw while an expression called it. That is no fault of the caller's. */
public final class BeanFailure extends RuntimeException {

    private static final long serialVersionUID = 1;

    public BeanFailure(String message, Throwable cause) {
        super(message, cause);
    }
}
