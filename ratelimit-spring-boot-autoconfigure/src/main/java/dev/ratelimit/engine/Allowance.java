package dev.ratelimit.engine;

import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.RatePeriod;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What one caller may use: rates as they are written, and the limits that enforce them. */
public record Allowance(List<Rate> rates, List<Limit> limits) {

    /**
     * Each of an operator's rates replaces the one of the same period, or else the shortest. The others stay, so that
     * raising a minute's limit does not lift a month's. No rates at all mean unlimited.
     */
    List<Rate> ratesUnder(List<Rate> override) {
        Set<RatePeriod> periods = override.stream().map(Rate::period).collect(Collectors.toSet());
        Comparator<Rate> shortestFirst =
                Comparator.comparingLong(rate -> rate.period().micros());
        List<Rate> others = rates.stream()
                .filter(rate -> !periods.contains(rate.period()))
                .sorted(shortestFirst)
                .toList();
        int unmatched = override.size() - (rates.size() - others.size());
        return override.isEmpty()
                ? override
                : Stream.concat(override.stream(), others.stream().skip(unmatched))
                        .sorted(shortestFirst)
                        .toList();
    }
}
