package dev.ratelimit;

/** A bean of this type reshapes the 429 or 503 for a refused request. It does not see a refused outgoing call. */
@FunctionalInterface
public interface RefusalCustomizer {

    /** Returns the response to send in place of {@code refusal}. */
    Refusal customize(Refusal refusal, Decision decision);
}
