package dev.ratelimit.sync;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.engine.Ban;
import dev.ratelimit.engine.BanChange;
import dev.ratelimit.engine.BanList;
import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.store.SharedStore;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores this instance's changes to bans, and reads the others'. A ban is kept twice: under its key, where decisions
 * can check it, and in the topic {@code bans}, from which instances keep their copies.
 */
final class BanExchange implements Poller.Exchange {

    /** A part at a time, so that a flood of bans leaves the poller free for overrides. */
    private static final int MOST_WRITTEN = 400;

    /** No ban has this text, so a swap that expects it only reads. */
    private static final String ONLY_READ = "?";

    private final SyncStore store;
    private final SharedStore usage;
    private final BanList list;
    private final Runnable pollSoon;

    /** Signs this instance's automatic bans, so that it can tell them from equal ones that another has stored. */
    private final String instance;

    /** What is still to be put back, after the store has restarted. */
    private final Set<BanChange> lost = new LinkedHashSet<>();

    private long position;
    private int restartsSeen;
    private long flushSeen;

    BanExchange(SyncStore store, SharedStore usage, BanList list, String instance, Runnable pollSoon) {
        this.store = store;
        this.usage = usage;
        this.list = list;
        this.instance = instance;
        this.pollSoon = pollSoon;
        list.onUnsent(pollSoon);
    }

    @Override
    public boolean hasUnsent() {
        return !lost.isEmpty() || !list.unsent(1).isEmpty();
    }

    @Override
    public void exchange() {
        catchUpWithLosses();
        // One change for each key at a time, so that its changes are stored in order.
        Map<Ban.Id, BanChange> changes = new LinkedHashMap<>();
        Stream.concat(list.unsent(MOST_WRITTEN).stream(), lost.stream())
                .limit(MOST_WRITTEN)
                .forEach(change -> changes.putIfAbsent(change.id(), change));
        Map<BanChange, Optional<Ban>> outcomes = store(changes.values());
        try {
            publish(outcomes);
        } catch (CompletionException unusable) {
            outcomes.keySet().forEach(list::postpone);
            throw unusable;
        }
        lost.removeAll(outcomes.keySet());
        if (!outcomes.isEmpty() && hasUnsent()) {
            pollSoon.run();
        }
    }

    private void catchUpWithLosses() {
        if (usage.flushedAt() != flushSeen) {
            flushSeen = usage.flushedAt();
            lost.clear();
            list.forget(any -> true);
            position = 0;
        }
        if (usage.restarts() != restartsSeen) {
            restartsSeen = usage.restarts();
            lost.clear();
            list.all().forEach((id, ban) -> lost.add(BanChange.restoring(id, ban)));
        }
    }

    /** Applies each change to what is stored, by compare-and-set, and returns what is stored then. */
    private Map<BanChange, Optional<Ban>> store(Collection<BanChange> changes) {
        Map<BanChange, Optional<Ban>> outcomes = new LinkedHashMap<>();
        Map<BanChange, SyncStore.BanSwap> swaps = new LinkedHashMap<>();
        // Most keys have no ban yet, and then one swap is enough.
        changes.forEach(change -> swaps.put(
                change,
                requireNonNullElse(swap(change, ""), new SyncStore.BanSwap(change.id(), ONLY_READ, ONLY_READ, 0))));
        while (!swaps.isEmpty()) {
            Iterator<Optional<String>> replies =
                    store.swapBans(List.copyOf(swaps.values())).iterator();
            for (BanChange change : List.copyOf(swaps.keySet())) {
                String wanted = requireNonNull(swaps.remove(change)).wanted();
                String present = replies.next().orElse(null);
                if (present == null) {
                    list.postpone(change);
                    continue;
                }
                SyncStore.BanSwap again = present.equals(wanted) ? null : swap(change, present);
                if (again != null) {
                    swaps.put(change, again);
                } else {
                    Optional<Ban> stored = Optional.ofNullable(read(present));
                    outcomes.put(change, stored);
                    stored.filter(ban -> present.equals(wanted)).ifPresent(change.made()::complete);
                }
            }
        }
        return outcomes;
    }

    /** Null if the change leaves this ban as it is. */
    private SyncStore.@Nullable BanSwap swap(BanChange change, String present) {
        Ban next = change.applyTo(read(present));
        return next == null ? null : new SyncStore.BanSwap(change.id(), present, text(next), next.keptUntil());
    }

    /** Puts what has been stored in the topic, and reads on in that. */
    private void publish(Map<BanChange, Optional<Ban>> outcomes) {
        List<SyncStore.Item> items = new ArrayList<>();
        outcomes.forEach((change, outcome) -> outcome.ifPresent(ban -> items.add(
                new SyncStore.Item(change.id().key() + " " + change.id().policy(), text(ban), ban.keptUntil()))));
        SyncStore.Page page = store.exchange("bans", position, items);
        outcomes.forEach((change, outcome) -> {
            list.settle(change, outcome.orElse(null));
            change.stored().complete(true);
        });
        learn(page);
        while (page.hasMore()) {
            page = store.exchange("bans", position, List.of());
            learn(page);
        }
    }

    private void learn(SyncStore.Page page) {
        page.texts().forEach((id, text) -> {
            String[] subject = id.split(" ", 2);
            list.learn(new Ban.Id(subject[1], KeyDigest.parse(subject[0])), requireNonNull(read(text)));
        });
        position = page.position();
    }

    /** This is part of the stored format. */
    private String text(Ban ban) {
        String by = ban.isBlock() ? URLEncoder.encode(ban.by(), StandardCharsets.UTF_8) : instance;
        return ban.at() + " " + ban.until() + " " + ban.offences() + " " + by;
    }

    private static @Nullable Ban read(String text) {
        if (text.isEmpty()) {
            return null;
        }
        String[] words = text.split(" ", -1);
        int offences = Integer.parseInt(words[2]);
        String by = offences == 0 ? URLDecoder.decode(words[3], StandardCharsets.UTF_8) : "";
        return new Ban(Long.parseLong(words[1]), offences, Long.parseLong(words[0]), by);
    }
}
