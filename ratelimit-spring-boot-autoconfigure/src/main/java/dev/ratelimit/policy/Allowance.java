package dev.ratelimit.policy;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one caller may use, as it is written.
 *
 * @param rates none means unlimited
 * @param concurrency the most requests in flight, if that is limited
 */
public record Allowance(List<Rate> rates, @Nullable Long concurrency, Renewal renewal) {

    public Allowance withConcurrency(@Nullable Long slots) {
        return new Allowance(rates, slots, renewal);
    }

    public Allowance withRates(List<Rate> others) {
        return new Allowance(others, concurrency, renewal);
    }

    /**
     * Each of an operator's rates replaces the one of the same period, or else the shortest. The others stay, so that
     * raising a minute's limit does not lift a month's. No rates at all mean unlimited.
     */
    public Allowance overriddenBy(List<Rate> override) {
        Set<RatePeriod> periods = override.stream().map(Rate::period).collect(Collectors.toSet());
        Comparator<Rate> shortestFirst =
                Comparator.comparingLong(rate -> rate.period().micros());
        List<Rate> others = rates.stream()
                .filter(rate -> !periods.contains(rate.period()))
                .sorted(shortestFirst)
                .toList();
        int unmatched = override.size() - (rates.size() - others.size());
        return withRates(
                override.isEmpty()
                        ? override
                        : Stream.concat(override.stream(), others.stream().skip(unmatched))
                                .sorted(shortestFirst)
                                .toList());
    }
}
