package dev.ratelimit.engine;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.Policy;
import java.util.List;

/** What one request asks of one policy, under the terms in force when it asked. */
public record Claim(LivePolicy live, Policy policy, List<Limit> limits, Caller caller, long cost) {

    /** Whether both draw on the same allowance. */
    public boolean sharesAllowanceWith(Claim other) {
        return live == other.live && caller.key().equals(other.caller.key());
    }

    boolean shadow() {
        return policy.mode() == Mode.SHADOW;
    }

    void signal(Signal signal) {
        live.signal(signal, caller);
    }
}
