package dev.ratelimit.sync;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Notice;
import dev.ratelimit.store.Notices;
import dev.ratelimit.store.SharedStore;
import java.util.List;

/** Passes {@link Notice}s between instances, through the topic {@code notices}. */
final class NoticeExchange implements Poller.Exchange {

    private static final int MOST_SENT = 500;

    /** Twice the longest {@code poll-interval}. */
    private static final long KEPT_FOR = 2 * RatePeriod.HOUR;

    private final SyncStore store;
    private final SharedStore usage;
    private final Notices notices;

    /** Tells this instance's own notices apart, which it has acted on already. */
    private final String instance;

    private long position;
    private long readAt;
    private List<Notice> unsent = List.of();

    NoticeExchange(SyncStore store, SharedStore usage, Notices notices, String instance) {
        this.store = store;
        this.usage = usage;
        this.notices = notices;
        this.instance = instance;
        this.readAt = usage.now();
        // An instance remembers nothing from before it started.
        this.position = readAt - RatePeriod.MINUTE;
    }

    @Override
    public boolean hasUnsent() {
        unsent = unsent.isEmpty() ? notices.takeOutgoing(MOST_SENT) : unsent;
        return !unsent.isEmpty();
    }

    @Override
    public void exchange() {
        for (boolean more = true; hasUnsent() || more; ) {
            List<SyncStore.Item> items = unsent.stream()
                    .map(each -> new SyncStore.Item(
                            each.key() + " " + each.name(), each.at() + " " + instance, each.at() + KEPT_FOR))
                    .toList();
            SyncStore.Page page = store.exchange("notices", position, items);
            unsent = List.of();
            page.texts().forEach(this::receive);
            position = page.position();
            more = page.hasMore();
        }
        if (usage.now() - readAt > KEPT_FOR) {
            notices.receiveUnknown();
        }
        readAt = usage.now();
    }

    private void receive(String id, String text) {
        String[] subject = id.split(" ", 2);
        String[] words = text.split(" ", 2);
        if (!words[1].equals(instance)) {
            notices.receive(new Notice(subject[1], KeyDigest.parse(subject[0]), Long.parseLong(words[0])));
        }
    }
}
