package dev.ratelimit.store;

import dev.ratelimit.key.KeyDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;

/**
 * The notices on their way to and from other instances. One that arrives names its key by digest alone, by which no
 * state can be found. So it waits here, until each key has been looked up or swept.
 */
public final class Notices {

    private static final int BYTES_PER_NOTICE = 250;

    private final int capacity;
    private final BlockingQueue<Notice> outgoing;
    private final Map<KeyDigest, List<Received>> incoming = new ConcurrentHashMap<>();

    private volatile int latest;

    /** The number of the latest notice that stands for any that were missed. */
    private volatile int missed;

    Notices(long maxBytes) {
        this.capacity = (int) Math.min(100_000, Math.max(1, maxBytes / BYTES_PER_NOTICE));
        this.outgoing = new LinkedBlockingQueue<>(capacity);
    }

    /** Drops the notice if too many are waiting already. */
    public void publish(Notice notice) {
        var unused = outgoing.offer(notice);
    }

    /** Removes and returns the oldest of those to send. */
    public List<Notice> takeOutgoing(int most) {
        List<Notice> taken = new ArrayList<>();
        outgoing.drainTo(taken, most);
        return taken;
    }

    public synchronized void receive(Notice notice) {
        if (incoming.size() >= capacity) {
            receiveUnknown();
            return;
        }
        Received received = new Received(notice, latest + 1);
        incoming.merge(
                notice.key(),
                List.of(received),
                (earlier, added) -> Stream.concat(
                                earlier.stream()
                                        .filter(each -> !each.notice.name().equals(notice.name())),
                                added.stream())
                        .toList());
        latest = received.number;
    }

    /**
     * Some notices never arrived, so any cached answer may be out of date. Usage is kept, since most of it is right.
     */
    public synchronized void receiveUnknown() {
        missed = latest + 1;
        latest = missed;
    }

    int latest() {
        return latest;
    }

    void deliverTo(KeyState state) {
        int seen = state.noticesSeen;
        int current = latest;
        if (seen == current) {
            return;
        }
        if (missed - seen > 0) {
            state.forEachLimit(LimitState::forgetAnswers);
        }
        for (Received each : incoming.getOrDefault(state.key().digest(), List.of())) {
            LimitState limit = each.number - seen > 0 ? state.find(each.notice.name()) : null;
            if (limit != null) {
                limit.forget(each.notice.at());
            }
        }
        state.noticesSeen = current;
    }

    /** Every key has had the notices up to this one. */
    synchronized void delivered(int number) {
        incoming.values().removeIf(ofKey -> ofKey.get(ofKey.size() - 1).number - number <= 0);
    }

    private record Received(Notice notice, int number) {}
}
