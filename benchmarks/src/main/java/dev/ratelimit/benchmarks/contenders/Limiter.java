package dev.ratelimit.benchmarks.contenders;

/** A running contender. */
public interface Limiter extends AutoCloseable {

    /** Decides one request under all its limits. */
    boolean admit(Caller caller);

    /** How many decisions so far were made without Redis. The peers throw instead. */
    default long fallbacks() {
        return 0;
    }

    @Override
    void close();
}
