package dev.ratelimit.testservers;

import org.opentest4j.TestAbortedException;

/** Something a test needs that a developer's machine may lack, but that CI must have. */
public final class Prerequisite {

    private Prerequisite() {}

    /** Unless {@code available}, skips the calling test with the reason, or fails it where {@code CI=true}. */
    public static void require(boolean available, String reason) {
        if (available) {
            return;
        }
        if (Boolean.parseBoolean(System.getenv("CI"))) {
            throw new AssertionError("CI skips no test, but: " + reason);
        }
        throw new TestAbortedException(reason);
    }
}
