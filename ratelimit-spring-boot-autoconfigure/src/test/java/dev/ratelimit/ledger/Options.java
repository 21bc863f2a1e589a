package dev.ratelimit.ledger;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;

/**
 * One policy's options, drawn from every combination that start-up accepts.
 *
 * @param period a long one, in which nothing expires during a run, or two seconds
 * @param highestCost 1, or else each request costs from 2 to this
 * @param contract what the provider answers, with its own count and perhaps its own period; null for no provider
 */
record Options(
        String name,
        String algorithm,
        long count,
        String period,
        int highestCost,
        boolean settles,
        boolean refundWhen,
        long maxWaitMillis,
        int concurrency,
        boolean ban,
        boolean softLimit,
        String contract,
        String consistency,
        int shards,
        String onFailure,
        boolean inDatabase) {

    static final String SHORT = "2s";
    static final long SHORT_MICROS = 2_000_000;
    static final double SOFT_LIMIT = 0.8;

    private static final List<String> ALGORITHMS =
            List.of("sliding-window", "token-bucket", "leaky-bucket", "fixed-window", "sliding-log", "sliding-counter");

    static Options draw(String name, Random random) {
        while (true) {
            Options options = drawAny(name, random);
            if (options.isValid()) {
                return options;
            }
        }
    }

    static Options drawAny(String name, Random random) {
        String algorithm = pick(random, ALGORITHMS);
        boolean lasting = !algorithm.equals("leaky-bucket") && random.nextInt(4) > 0;
        int highestCost = pick(random, List.of(1, 1, 5, 40));
        long count = (long) highestCost * pick(random, List.of(5, 12, 30, 120));
        String period = !lasting ? SHORT : algorithm.equals("fixed-window") ? "month" : "300d";
        String otherPeriod = !lasting ? SHORT : period.equals("month") ? "year" : "200d";
        return new Options(
                name,
                algorithm,
                count,
                period,
                highestCost,
                highestCost > 1 && random.nextBoolean(),
                random.nextInt(3) == 0,
                pick(random, List.of(0L, 0L, 300L, 1_500L)),
                pick(random, List.of(0, 0, 0, 2, 6)),
                random.nextInt(4) == 0,
                random.nextInt(3) == 0,
                random.nextInt(4) > 0 ? null : 2 * count + "/" + pick(random, List.of(period, otherPeriod)),
                pick(random, List.of("exact", "exact", "eventual", "leased")),
                pick(random, List.of(1, 1, 1, 3)),
                pick(random, List.of("local", "local", "local", "open", "closed")),
                random.nextInt(3) == 0);
    }

    static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** As the manual's page on scaling has it. */
    boolean isValid() {
        boolean leaky = algorithm.equals("leaky-bucket");
        if (isEventual() && (concurrency > 0 || leaky)) {
            return false;
        }
        boolean divided = isLeased() || shards > 1;
        return !divided
                || !((isLeased() && shards > 1)
                        || inDatabase
                        || concurrency > 0
                        || refundWhen
                        || leaky
                        || algorithm.equals("sliding-log"));
    }

    boolean isLeased() {
        return consistency.equals("leased");
    }

    boolean isEventual() {
        return consistency.equals("eventual");
    }

    boolean isLasting() {
        return !period.equals(SHORT);
    }

    boolean isBucket() {
        return algorithm.endsWith("bucket");
    }

    /** As they would be written under the policy. */
    Map<String, String> properties() {
        Map<String, String> properties = new LinkedHashMap<>();
        properties.put("limit", count + "/" + period);
        properties.put("algorithm", algorithm);
        properties.put("max-wait", maxWaitMillis == 0 ? null : maxWaitMillis + "ms");
        properties.put("refund-when", refundWhen ? "status < 400" : null);
        properties.put("concurrency", concurrency == 0 ? null : Integer.toString(concurrency));
        properties.put("ban", ban ? "1h" : null);
        properties.put("soft-limit", softLimit ? "80%" : null);
        properties.put("consistency", consistency);
        properties.put("shards", Integer.toString(shards));
        properties.put("on-failure", onFailure);
        properties.put("store", inDatabase ? "jdbc" : null);
        properties.values().removeIf(Objects::isNull);
        return properties;
    }

    @Override
    public String toString() {
        return name + " " + properties() + ", costs to " + highestCost + (settles ? ", settled" : "")
                + (contract == null ? "" : ", contract " + contract);
    }
}
