package dev.ratelimit.store;

import dev.ratelimit.support.Stores;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The memory store as several engines can share it: it keeps usage by digest in states of its own, as Redis does. */
public final class SharedMemory implements Store {

    private final MemoryStore memory;
    private final KeyStates usage;
    private long calls;

    public SharedMemory(Ticker clock) {
        memory = new MemoryStore(clock);
        usage = new KeyStates(clock);
    }

    /** The calls that asked for permits. Refunds are not counted. */
    public long calls() {
        return calls;
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        calls += charges.get(0).action().asks() ? 1 : 0;
        List<Charge> received = charges.stream().map(this::received).toList();
        memory.apply(received).join();
        for (int i = 0; i < charges.size(); i++) {
            charges.get(i).copyResult(received.get(i));
            charges.get(i).issuer = received.get(i).issuer == null ? null : this;
        }
        return DONE;
    }

    private Charge received(Charge sent) {
        Charge charge = Stores.charge(
                        usage, sent.action(), sent.limit(), sent.state().digest(), sent.amount())
                .waitAtMost(sent.maxWait());
        charge.stamp = sent.stamp;
        return charge;
    }
}
