package dev.ratelimit;

/** A bean of this type reshapes the response to a refused request, at every entry point. */
@FunctionalInterface
public interface RefusalCustomizer {

    /** Returns the response to send in place of {@code refusal}. */
    Refusal customize(Refusal refusal, Decision decision);
}
