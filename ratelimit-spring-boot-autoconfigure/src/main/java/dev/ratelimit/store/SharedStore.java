package dev.ratelimit.store;

import dev.ratelimit.key.KeyDigest;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Usage that other instances share, in a store that may not answer and may lose it. */
public interface SharedStore extends AutoCloseable {

    /** The late result of charges that never left. */
    CompletableFuture<List<Charge>> NOT_SENT = CompletableFuture.completedFuture(List.of());

    /** As {@link Store#apply}. Whatever it does not decide in time goes to the listener. */
    CompletableFuture<Void> apply(List<? extends Charge> charges, Listener listener);

    /** Whether a charge for this key would be answered, as far as is known. */
    boolean isUsable(KeyDigest key);

    /** The time on the store's clock, as far as is known. */
    long now();

    /** The latest times that it has lost usage, the oldest first. The list is replaced and never changed. */
    List<DataLoss> losses();

    StoreStatus status();

    List<Warning> warnings();

    @Override
    void close();

    /** Hears what becomes of charges. As a store, it takes their refunds and debts. */
    interface Listener extends Store {

        /** The usage that is stored just after this charge, which holds its result. It is the listener's to keep. */
        void onReading(Charge charge, CounterState reading);

        /**
         * Decides in the store's place.
         *
         * @param late completes once it is known what the store did: with copies of the charges that hold its results,
         *     or with none if it did nothing and never will
         */
        CompletableFuture<Void> onUnanswered(List<? extends Charge> charges, CompletableFuture<List<Charge>> late);
    }
}
