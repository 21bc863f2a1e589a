package dev.ratelimit.benchmarks.contenders;

import java.util.function.Function;

/** A named way to limit requests. */
public record Contender(String name, Role role, Admits admits, Function<Setup, Limiter> starter) {

    public enum Role {
        OURS,
        PEER,
        /** The application with no limiter. */
        BASELINE,
        /** A peer that is shown, but promises less than the scenario asks and so sets no goal. */
        REFERENCE
    }

    /** How many requests it must admit from a caller who keeps asking under {@link Setup#TIGHT}. */
    public record Admits(long least, long most) {

        static final Admits THE_ALLOWANCE = exactly(Setup.TIGHT);
        static final Admits NEARLY_THE_ALLOWANCE = new Admits(Setup.TIGHT * 95 / 100, Setup.TIGHT);
        static final Admits ALL = new Admits(Setup.TIGHT + 1, Long.MAX_VALUE);

        static Admits exactly(long count) {
            return new Admits(count, count);
        }
    }

    public Limiter start(Setup setup) {
        return starter.apply(setup);
    }

    public Contender forReference() {
        return new Contender(name, Role.REFERENCE, admits, starter);
    }
}
