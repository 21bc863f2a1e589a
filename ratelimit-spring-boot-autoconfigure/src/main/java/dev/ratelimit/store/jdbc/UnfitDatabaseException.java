package dev.ratelimit.store.jdbc;

/** The database answers, but the limiter cannot use it until somebody acts. The message names the fix. */
public final class UnfitDatabaseException extends RuntimeException {

    private static final long serialVersionUID = 1;

    UnfitDatabaseException(String message) {
        super(message);
    }
}
