package dev.ratelimit.store;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.support.Stores;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The memory store as several engines can share it: it keeps usage by digest in states of its own, as Redis does. */
public final class SharedMemory implements SharedStore {

    private final Ticker clock;
    private final MemoryStore memory;
    private final KeyStates usage;
    private long calls;
    private boolean down;

    public SharedMemory(Ticker clock) {
        this.clock = clock;
        memory = new MemoryStore(clock);
        usage = new KeyStates(clock);
    }

    /** The calls that asked for permits. Refunds and reports are not counted. */
    public long calls() {
        return calls;
    }

    public void down(boolean unusable) {
        down = unusable;
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges, Listener listener) {
        if (down) {
            return listener.onUnanswered(charges, NOT_SENT);
        }
        calls += charges.get(0).action().asks() ? 1 : 0;
        List<Charge> received = charges.stream().map(this::received).toList();
        memory.apply(received).join();
        for (int i = 0; i < charges.size(); i++) {
            Charge charge = charges.get(i);
            charge.copyResult(received.get(i));
            charge.issuer = charge.fits ? listener : null;
            CounterState reading = received.get(i).state().counter.copy(charge.limit());
            reading.advance(charge.limit(), clock.micros());
            listener.onReading(charge, reading);
        }
        return Store.DONE;
    }

    private Charge received(Charge sent) {
        Charge charge = Stores.charge(
                        usage, sent.action(), sent.limit(), sent.state().digest(), sent.amount())
                .waitAtMost(sent.maxWait());
        charge.stamp = sent.stamp;
        return charge;
    }

    @Override
    public boolean isUsable(KeyDigest key) {
        return !down;
    }

    @Override
    public long now() {
        return clock.micros();
    }

    @Override
    public List<DataLoss> losses() {
        return List.of();
    }

    @Override
    public StoreStatus status() {
        return new StoreStatus("redis", null, down ? "down" : null, Instant.EPOCH);
    }

    @Override
    public List<Warning> warnings() {
        return List.of();
    }

    @Override
    public void close() {}
}
