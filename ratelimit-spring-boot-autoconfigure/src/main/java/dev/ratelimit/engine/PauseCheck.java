package dev.ratelimit.engine;

import dev.ratelimit.store.Charge;

/** A charge of 0 that travels with a call's own, and is refused while the service that the policy stands for has asked for a pause. */
public record PauseCheck(String policy, Charge charge) {}
