package dev.ratelimit.benchmarks.measure;

/** A contender did not do the work, so its time does not count. */
final class FailedCheck extends RuntimeException {

    FailedCheck(String message) {
        super(message);
    }

    static void unless(boolean condition, String message) {
        if (!condition) {
            throw new FailedCheck(message);
        }
    }
}
