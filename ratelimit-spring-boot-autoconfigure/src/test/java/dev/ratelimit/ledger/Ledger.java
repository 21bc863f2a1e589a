package dev.ratelimit.ledger;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/**
 * What really happened to one key under one policy, and what the manual promises about that. It is plain arithmetic on
 * lists, and uses no code of the product's. Times are in microseconds.
 */
final class Ledger {

    static final long NEVER = Long.MAX_VALUE;

    /** Within this time a refund has reached the store, and no instance repeats an older refusal. */
    private static final long NEWS_TRAVELS = 270_000;

    /** One instance, from its start until it stops. */
    static final class Life {
        long startedAt;
        long endedAt = NEVER;

        /** Whether it stopped gracefully, with the store there to take what it had left to write. */
        boolean wroteAll;

        boolean runs() {
            return endedAt == NEVER;
        }
    }

    /** How a request was answered. */
    enum Answer {
        NOT_YET,
        REFUSED,
        BY_THE_STORE,
        WITHOUT_THE_STORE,
        /** Before the provider had said what the caller's limits are. */
        ON_A_GUESS
    }

    /** One request. */
    static final class Entry {
        final Life life;
        final long askedAt;
        final long reserved;
        long cost;
        Answer answer = Answer.NOT_YET;
        long answeredAt = NEVER;
        long endedAt = NEVER;

        /** Whether this policy's rate refused it. */
        boolean refusedByRate;

        Entry(Life life, long askedAt, long reserved) {
            this.life = life;
            this.askedAt = askedAt;
            this.reserved = reserved;
            this.cost = reserved;
        }

        boolean isAllowed() {
            return answer != Answer.NOT_YET && answer != Answer.REFUSED;
        }

        long least() {
            return Math.min(reserved, cost);
        }

        long most() {
            return Math.max(reserved, cost);
        }
    }

    record Event(String type, long limit, long at) {}

    /** What happened to the store and the instances. All of a run's ledgers share it. */
    static final class Faults {
        final List<Life> lives = new ArrayList<>();
        final List<Long> snapshots = new ArrayList<>();
        final List<Long> losses = new ArrayList<>();
        long firstStoreFaultAt = NEVER;

        /** Bans are kept in Redis, wherever the usage is. */
        int lossesOfBans;

        boolean none() {
            return firstStoreFaultAt == NEVER && lives.stream().allMatch(Life::runs);
        }

        /** The manual promises exact usage through seven losses in a row, unless an instance starts between two. */
        boolean areMadeGood() {
            return losses.size() <= 7
                    && lives.stream()
                            .noneMatch(life -> lossBetween(0, life.startedAt) && lossBetween(life.startedAt, NEVER));
        }

        boolean lossBetween(long from, long to) {
            return losses.stream().anyMatch(at -> at >= from && at <= to);
        }
    }

    final List<Entry> entries = new ArrayList<>();
    final List<Event> events = new ArrayList<>();

    /** The sum of the calls that had run when the store lost data, and whose senders had not heard so. */
    long uncertain;

    private final Options options;
    private final Faults faults;
    private final long highestCost;
    private long lowestLimit;
    private long highestLimit;

    Ledger(Options options, Faults faults, long highestCost) {
        this.options = options;
        this.faults = faults;
        this.highestCost = highestCost;
        this.lowestLimit = options.count();
        this.highestLimit = options.contract() == null ? options.count() : 2 * options.count();
    }

    void overridden(long count) {
        lowestLimit = Math.min(lowestLimit, count);
        highestLimit = Math.max(highestLimit, count);
    }

    private long sum(Predicate<Entry> which, ToLongFunction<Entry> amount) {
        return entries.stream().filter(which).mapToLong(amount).sum();
    }

    private static void require(boolean holds, String broken, Object... figures) {
        if (!holds) {
            throw new AssertionError(broken + " " + List.of(figures));
        }
    }

    /** No key is admitted beyond the bound that the manual gives for its options. */
    void checkAdmissions(boolean steady) {
        long allowance = mostInOnePeriod();
        // An eventual limit may be passed by a twentieth, and by a request on each instance, for each shard.
        long unreported =
                options.isEventual() ? allowance / 20 + faults.lives.size() * highestCost * options.shards() : 0;
        long byTheStore = mostAdmitted(entry -> entry.answer == Answer.BY_THE_STORE);
        require(
                byTheStore <= (allowance + unreported) * (1 + faults.losses.size()),
                "The store admitted too much",
                byTheStore,
                allowance);
        for (Life life : faults.lives) {
            long alone = mostAdmitted(entry -> entry.answer == Answer.WITHOUT_THE_STORE && entry.life == life);
            long bound = options.onFailure().equals("closed")
                    ? 0
                    : options.onFailure().equals("open") ? NEVER : allowance;
            require(alone <= bound, "One instance admitted too much in an outage", alone, bound);
        }
        if (steady) {
            long all = mostAdmitted(Entry::isAllowed);
            long bound = allowance + allowance / 20 + faults.lives.size() * highestCost + unreported;
            require(all <= bound, "Even traffic passed its limit through an outage", all, bound);
        }
        for (Entry entry : entries) {
            long running = sum(
                    other -> other.answer == Answer.BY_THE_STORE
                            && other.answeredAt <= entry.answeredAt
                            && entry.answeredAt < Math.min(other.endedAt, other.life.endedAt),
                    other -> 1);
            require(
                    options.concurrency() == 0 || running <= options.concurrency() || !faults.losses.isEmpty(),
                    "Too many ran at once",
                    running);
        }
    }

    private long mostInOnePeriod() {
        if (options.isLasting()) {
            return highestLimit;
        }
        long inOnePeriod = switch (options.algorithm()) {
            case "sliding-window", "sliding-log" -> highestLimit;
            case "leaky-bucket" -> highestLimit + highestCost;
            default -> 2 * highestLimit;
        };
        // A leased permit may be used a period after it was paid for.
        return options.isLeased() ? inOnePeriod + highestLimit : inOnePeriod;
    }

    private long mostAdmitted(Predicate<Entry> which) {
        List<Entry> admitted = entries.stream().filter(which).toList();
        if (options.isLasting()) {
            return admitted.stream().mapToLong(Entry::least).sum();
        }
        return admitted.stream()
                .mapToLong(first -> admitted.stream()
                        .filter(entry -> entry.askedAt >= first.askedAt
                                && entry.answeredAt < first.askedAt + Options.SHORT_MICROS)
                        .mapToLong(Entry::least)
                        .sum())
                .max()
                .orElse(0);
    }

    /** Leases and shards may refuse a little early. */
    private long earliestRefusal() {
        return lowestLimit
                - (options.isLeased()
                        ? faults.lives.size() * highestLimit / 10
                        : options.shards() > 1 ? highestLimit / 50 : 0);
    }

    /** Whether the manual allows this policy to have refused the request, with the store well. */
    boolean mayRefuse(Entry refused) {
        long since = options.isLasting() || options.isBucket() ? 0 : refused.askedAt - 3 * Options.SHORT_MICROS;
        Predicate<Entry> counts = entry -> entry != refused && entry.askedAt <= refused.answeredAt;
        Predicate<Entry> recent =
                entry -> entry.endedAt >= Math.min(refused.askedAt, entry.life.endedAt) - NEWS_TRAVELS;
        long used = sum(
                counts.and(recent.or(entry -> entry.endedAt >= since)),
                entry -> recent.test(entry) ? entry.most() : entry.isAllowed() ? entry.cost : 0);
        return used + refused.reserved > earliestRefusal()
                || (options.algorithm().equals("leaky-bucket") && sum(counts, entry -> 1) > 0)
                || (options.concurrency() > 0 && sum(counts.and(recent), entry -> 1) >= options.concurrency())
                || events.stream().anyMatch(event -> event.type.equals("BANNED"));
    }

    /** Bans and events follow settled usage, and each comes once. */
    void checkEvents() {
        boolean reservations = options.refundWhen() || options.settles();
        for (Event event : events) {
            // A request that another policy refuses may count for a moment.
            long settled = sum(
                    entry -> entry.askedAt <= event.at,
                    entry -> entry.isAllowed()
                            ? (reservations && Math.min(entry.endedAt, entry.life.endedAt) > event.at
                                    ? 0
                                    : entry.endedAt == NEVER ? entry.most() : entry.cost)
                            : (!reservations || !entry.life.runs()) && entry.endedAt > event.at - NEWS_TRAVELS
                                    ? entry.reserved
                                    : 0);
            boolean earned = event.type.equals("SOFT_LIMIT_PASSED")
                    ? settled
                            > (options.algorithm().equals("leaky-bucket") ? 0 : Options.SOFT_LIMIT * lowestLimit)
                                    - (lowestLimit - earliestRefusal())
                    : settled + highestCost > earliestRefusal()
                            || options.algorithm().equals("leaky-bucket");
            boolean bySlots =
                    options.concurrency() > 0 && event.limit == options.concurrency() && !event.type.equals("BANNED");
            // Until code has been seen to settle, a policy with none of these takes every cost for settled.
            boolean knowsReservations =
                    options.refundWhen() || options.ban() || options.softLimit() || !options.settles();
            require(
                    earned || bySlots || !knowsReservations || event.at > faults.firstStoreFaultAt,
                    "An event or a ban was not earned",
                    event,
                    settled);

            long same = events.stream()
                    .filter(other -> other.type.equals(event.type) && other.limit == event.limit)
                    .count();
            boolean oncePerRun = event.type.equals("BANNED") || (options.isLasting() && !bySlots);
            require(
                    !oncePerRun
                            || same <= 1 + (event.type.equals("BANNED") ? faults.lossesOfBans : faults.losses.size()),
                    "An event came more than once",
                    event,
                    same);
        }
        if (faults.none() && options.isLasting() && lowestLimit == highestLimit) {
            checkEventsThatAreOwed();
        }
    }

    private void checkEventsThatAreOwed() {
        long settled = sum(Entry::isAllowed, entry -> entry.cost);
        boolean exact = !options.isEventual() && !options.isLeased() && options.shards() == 1;
        require(
                !options.softLimit()
                        || !exact
                        || settled <= Options.SOFT_LIMIT * highestLimit + 1
                        || came("SOFT_LIMIT_PASSED"),
                "The soft limit's event is missing",
                settled);
        for (Entry refused : entries) {
            long settledBefore = sum(
                    entry -> entry.isAllowed() && entry.endedAt < refused.askedAt - NEWS_TRAVELS, entry -> entry.cost);
            if (refused.refusedByRate
                    && options.shards() == 1
                    && !options.isLeased()
                    && settledBefore + refused.reserved > highestLimit + 1
                    && refused.reserved <= highestLimit) {
                require(came("REFUSED"), "The refusal's event is missing", settledBefore);
                require(!options.ban() || came("BANNED"), "The ban is missing", settledBefore);
            }
        }
    }

    private boolean came(String type) {
        return events.stream().anyMatch(event -> event.type.equals(type));
    }

    /** Once all is quiet, the store holds the settled usage, less only what no running instance knew. */
    void checkStored(long stored) {
        if (!faults.areMadeGood()) {
            return;
        }
        Predicate<Entry> counted = entry -> entry.isAllowed()
                && !(entry.answer == Answer.WITHOUT_THE_STORE
                        && options.onFailure().equals("open"));
        long least =
                sum(counted, entry -> entry.life.runs() ? entry.cost : isKnownElsewhere(entry) ? entry.least() : 0);
        long most = sum(
                entry -> true,
                entry -> !entry.life.runs()
                        ? 2 * entry.most()
                        : mayBeInASnapshot(entry) ? 2 * entry.most() : counted.test(entry) ? entry.cost : 0);
        long lostLeases = options.isLeased()
                ? (faults.lives.stream().filter(life -> !life.runs()).count() + faults.losses.size())
                        * highestLimit
                        / 10
                : 0;
        // A bucket drains a little, even in a long period.
        long rounding = options.isBucket() ? options.shards() : 0;
        require(stored >= least - uncertain - rounding, "Usage was lost", stored, least);
        require(stored <= most + uncertain + lostLeases + rounding, "Usage was invented", stored, most);
    }

    /** Whether the usage of an instance that has stopped reached the store, and either stayed there or was seen there. */
    private boolean isKnownElsewhere(Entry entry) {
        boolean atOnce = entry.answer == Answer.BY_THE_STORE && !options.isEventual() && !options.isLeased();
        if (!faults.lossBetween(entry.askedAt, NEVER)) {
            return atOnce || (entry.life.wroteAll && entry.answer != Answer.ON_A_GUESS);
        }
        return atOnce
                && options.shards() == 1
                && entries.stream()
                        .anyMatch(later -> later.life.runs()
                                && later.answer == Answer.BY_THE_STORE
                                && later.askedAt > entry.answeredAt
                                && !faults.lossBetween(entry.askedAt, later.answeredAt));
    }

    /** Usage is never lowered below what survived, so a refund that came after the snapshot may be lost with it. */
    private boolean mayBeInASnapshot(Entry entry) {
        boolean givenBack = entry.answer != Answer.BY_THE_STORE || entry.cost < entry.reserved;
        return givenBack
                && faults.snapshots.stream()
                        .anyMatch(at ->
                                at >= entry.askedAt && faults.lossBetween(at, NEVER) && mayBeUnwrittenAt(entry, at));
    }

    private boolean mayBeUnwrittenAt(Entry entry, long time) {
        return entry.endedAt > time - NEWS_TRAVELS || faults.firstStoreFaultAt <= time;
    }

    /** Every hold has ended, though the store keeps a lost one until it expires. */
    void checkHolds(long slots, long reserved) {
        boolean mayLinger = !faults.losses.isEmpty() || !faults.lives.stream().allMatch(Life::runs);
        require(mayLinger || (slots == 0 && reserved == 0), "A hold has not ended", slots, reserved);
        require(
                entries.stream().allMatch(entry -> entry.answer != Answer.NOT_YET || !entry.life.runs()),
                "A request got no answer");
    }
}
