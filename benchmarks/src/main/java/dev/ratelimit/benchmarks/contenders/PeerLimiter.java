package dev.ratelimit.benchmarks.contenders;

/** Asks a peer once for each limit and stops at the first refusal. Unlike ours, it gives nothing back. */
record PeerLimiter(Buckets buckets, Setup setup) implements Limiter {

    /** What is left of the limit nearest exhaustion, or {@link Buckets#REFUSED}. */
    long take(Caller caller) {
        long remaining = buckets.take(caller.user(), setup.allowance());
        if (setup.threeLimits() && remaining != Buckets.REFUSED) {
            remaining = Math.min(remaining, buckets.take(caller.address(), setup.allowance()));
            if (remaining != Buckets.REFUSED) {
                remaining = Math.min(remaining, buckets.take("global", Setup.AMPLE));
            }
        }
        return remaining;
    }

    @Override
    public boolean admit(Caller caller) {
        return take(caller) != Buckets.REFUSED;
    }

    @Override
    public void close() {
        buckets.close();
    }
}
