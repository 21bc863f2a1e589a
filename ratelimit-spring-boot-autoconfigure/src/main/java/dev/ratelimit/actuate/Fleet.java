package dev.ratelimit.actuate;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.sync.Poller;
import dev.ratelimit.sync.SyncStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The figures of all instances. While nobody is looking, an instance only says now and then that it is there. While
 * somebody is, each reports its figures every second, and the one that was asked keeps their sum ready.
 */
final class Fleet implements AutoCloseable {

    static final int STEP_IN_OVERVIEW = 6;

    /** More than are shown, so that a caller who is spread over the instances is found. */
    private static final int KEYS_IN_OVERVIEW = 8;

    /** Only so many of an instance's busiest policies carry a history and callers in the overview. */
    private static final int POLICIES_WITH_HISTORY = 100;

    private static final int MOST_WATCHED = 20;
    private static final Duration TICK = Duration.ofMillis(250);
    private static final Duration REPORT = Duration.ofSeconds(1);
    private static final Duration WATCHED_FOR = Duration.ofSeconds(15);
    private static final Duration FRESH_FOR = Duration.ofSeconds(4);
    private static final Duration LISTED_FOR = Duration.ofMinutes(5);
    private static final Duration LONGEST_FIRST_WAIT = Duration.ofSeconds(2);

    /**
     * What the other instances have reported.
     *
     * @param complete the policies, and under the empty name the overview, for which every live instance has
     */
    record View(
            List<Report.Member> members,
            Map<String, Activity> overview,
            Map<String, Activity> details,
            Set<String> complete,
            int withOtherSecret,
            @Nullable String failure) {

        static View alone(@Nullable String failure) {
            return new View(List.of(), Map.of(), Map.of(), Set.of(), 0, failure);
        }
    }

    private final @Nullable SyncStore store;
    private final Engine engine;
    private final String id = UUID.randomUUID().toString().substring(24);
    private final Report.Instance instance;
    private final PolicyRegistry policies;
    private final ActivityTracker activity;
    private final Duration idleInterval;

    /** The start of one key's digest, by which instances tell whether they have the same secret. */
    private final String digests;

    /** What this instance has lately been asked about, and whether the first to ask has had its wait. */
    private final Cache<String, CompletableFuture<Boolean>> watching = Caffeine.newBuilder()
            .maximumSize(MOST_WATCHED)
            .expireAfterAccess(WATCHED_FOR)
            .executor(Runnable::run)
            .build();

    private volatile View view = View.alone(null);
    private boolean closed;
    private Set<String> watched = Set.of();
    private long reportedAt = System.nanoTime() - Duration.ofDays(1).toNanos();

    Fleet(
            Engine engine,
            Poller poller,
            PolicyRegistry policies,
            ActivityTracker activity,
            Report.Instance instance,
            Duration pollInterval) {
        this.idleInterval = Collections.max(List.of(REPORT, pollInterval));
        this.digests =
                engine.keyStates().keyed(ClientKey.GLOBAL).digest().toString().substring(0, 4);
        this.store = poller.store();
        this.engine = engine;
        this.instance = instance;
        this.policies = policies;
        this.activity = activity;
        if (store != null) {
            poller.add(() -> tick(requireNonNull(store)));
        }
    }

    /** The first look waits for the other instances to notice it. Give the empty name for the overview. */
    View look(String policy) {
        if (store != null) {
            var unused = watching.get("", any -> new CompletableFuture<>());
            watching.get(policy, any -> new CompletableFuture<>())
                    .completeOnTimeout(false, LONGEST_FIRST_WAIT.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
        }
        return view;
    }

    private synchronized void tick(SyncStore others) {
        // Iterating, unlike asking for a key, is no access.
        Map<String, CompletableFuture<Boolean>> asked = Map.copyOf(watching.asMap());
        boolean awaited = asked.values().stream().anyMatch(first -> !first.isDone());
        Duration interval = watched.isEmpty() && asked.isEmpty() ? idleInterval : REPORT;
        if (closed
                || (!awaited
                        && System.nanoTime() - reportedAt
                                < interval.minus(TICK.dividedBy(2)).toNanos())) {
            return;
        }
        reportedAt = System.nanoTime();
        try {
            String description = new FleetMember(
                            engine.storeStatus().degraded(), idleInterval, instance.name(), instance.region(), digests)
                    .description();
            SyncStore.Roster roster = others.report(
                    id, description, watched.isEmpty() ? "" : snapshot().encoded(), asked.keySet());
            boolean news = !watched.containsAll(roster.watched());
            watched = roster.watched();
            if (news) {
                others.report(id, description, snapshot().encoded(), List.of());
            }
            view = asked.isEmpty() ? View.alone(null) : gather(others, roster);
        } catch (CompletionException unusable) {
            view = View.alone(
                    engine.storeStatus().name() + " is unusable, so these are this instance's figures alone.");
        }
        asked.forEach((name, first) -> {
            if (view.complete.contains(name) || view.failure != null) {
                first.complete(true);
            }
        });
    }

    private Snapshot snapshot() {
        Map<String, Activity> overview = new HashMap<>();
        Map<String, Activity> details = new HashMap<>();
        for (Policy policy : policies.all()) {
            overview.put(policy.name(), activity.of(policy).snapshot(KEYS_IN_OVERVIEW, STEP_IN_OVERVIEW, policy));
            if (watched.contains(policy.name())) {
                details.put(policy.name(), activity.of(policy).snapshot(TopKeys.PLACES, 1, policy));
            }
        }
        overview.entrySet().stream()
                .sorted(Comparator.comparingLong(each -> -each.getValue().recent()))
                .skip(POLICIES_WITH_HISTORY)
                .toList()
                .forEach(quiet -> quiet.setValue(quiet.getValue().withoutHistoryAndCallers()));
        return new Snapshot(overview, details);
    }

    private View gather(SyncStore others, SyncStore.Roster roster) {
        List<Report.Member> members = new ArrayList<>();
        List<Snapshot> snapshots = new ArrayList<>();
        Set<String> complete = new HashSet<>(roster.watched());
        int withOtherSecret = 0;
        for (SyncStore.Member member : roster.members()) {
            FleetMember described = FleetMember.parse(member.description());
            Duration overdue = member.silentFor().minus(described.interval());
            if (member.id().equals(id) || overdue.compareTo(LISTED_FOR) > 0) {
                continue;
            }
            boolean silent = overdue.compareTo(FRESH_FOR) > 0;
            withOtherSecret += silent || described.digests().equals(digests) ? 0 : 1;
            Snapshot figures = member.hasFigures() && member.silentFor().compareTo(FRESH_FOR) < 0
                    ? Snapshot.decode(others.figuresOf(member.id()))
                    : null;
            members.add(new Report.Member(
                    described.name(),
                    described.region(),
                    false,
                    described.degraded() || silent,
                    figures != null,
                    member.silentFor().toSeconds()));
            if (figures != null) {
                snapshots.add(figures);
                complete.removeIf(name -> figures.overview().containsKey(name)
                        && !figures.details().containsKey(name));
            } else if (!silent) {
                complete.clear();
            }
        }
        return new View(
                members,
                sum(snapshots, Snapshot::overview),
                sum(snapshots, Snapshot::details),
                complete,
                withOtherSecret,
                null);
    }

    private static Map<String, Activity> sum(List<Snapshot> snapshots, Function<Snapshot, Map<String, Activity>> part) {
        return snapshots.stream()
                .flatMap(each -> part.apply(each).entrySet().stream())
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey,
                        Collectors.mapping(
                                Map.Entry::getValue,
                                Collectors.collectingAndThen(Collectors.toList(), Activity::sum))));
    }

    @Override
    public synchronized void close() {
        closed = true;
        try {
            if (store != null) {
                store.report(id, "", "", List.of());
            }
        } catch (CompletionException unusable) {
            // The others list it as silent for a few minutes.
        }
    }
}
