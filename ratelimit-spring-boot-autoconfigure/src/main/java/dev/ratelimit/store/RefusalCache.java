package dev.ratelimit.store;

import dev.ratelimit.policy.RatePeriod;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a refused key again without asking, so that a flood costs Redis almost nothing. Such an answer is at most
 * {@link #TRUSTED_FOR} old, which bounds how late this instance sees another's refund or reset.
 */
public final class RefusalCache {

    static final long TRUSTED_FOR = 250 * RatePeriod.MILLISECOND;

    private final Ticker ticker;
    private final AtomicInteger generation = new AtomicInteger();

    public RefusalCache(Ticker ticker) {
        this.ticker = ticker;
    }

    /** Null unless some limit has just refused the same; also if an older refusal might mean a longer wait. */
    public @Nullable List<Receipt> find(List<Charge> charges) {
        Receipt[] receipts = null;
        for (int i = 0; i < charges.size(); i++) {
            Charge charge = charges.get(i);
            Entry entry = charge.state().refusal;
            long age = entry == null ? 0 : ticker.micros() - entry.learnedAt;
            if (entry == null || entry.generation != generation.get() || !entry.bars(charge, age)) {
                continue;
            }
            if (!entry.answers(charge, age)) {
                return null;
            }
            if (charges.size() == 1) {
                return List.of(entry.refuse(charge, age));
            }
            receipts = receipts != null ? receipts : new Receipt[charges.size()];
            receipts[i] = entry.refuse(charge, age);
        }
        for (int i = 0; receipts != null && i < receipts.length; i++) {
            if (receipts[i] == null) {
                receipts[i] =
                        Receipt.of(charges.get(i), Receipt.Outcome.FITS, Receipt.Source.UNASKED, Long.MAX_VALUE, 0, 0);
            }
        }
        return receipts == null ? null : List.of(receipts);
    }

    /** A number that changes with each refund or reset, so that a refusal that was on its way meanwhile is not kept. */
    public static int refunds(List<Charge> charges) {
        int sum = 0;
        for (int i = 0; i < charges.size(); i++) {
            sum += charges.get(i).state().refunds();
        }
        return sum;
    }

    /** Takes a request's final answers, and what {@link #refunds} gave before the store was asked. */
    public void learn(List<Charge> charges, List<Receipt> receipts, int refundsBefore) {
        boolean allowed = Receipt.allFit(receipts);
        for (int i = 0; i < receipts.size(); i++) {
            Receipt receipt = receipts.get(i);
            LimitState state = receipt.charge().state();
            if (receipt.source() == Receipt.Source.CACHE || receipt.source() == Receipt.Source.UNASKED) {
                continue;
            }
            // Any instance may free a slot at any moment, and a local answer is as quick as a cached one.
            if (receipt.retryIn() > 0
                    && (allowed || !receipt.fits())
                    && !receipt.limit().slots()
                    && !receipt.degraded()) {
                state.refusal = new Entry(receipt.answering(receipt.charge()), ticker.micros(), generation.get());
                state.keepFor(receipt.retryIn() == Receipt.NEVER ? TRUSTED_FOR : receipt.retryIn());
                state.updateWeight();
                if (refunds(charges) != refundsBefore) {
                    state.refusal = null;
                }
            } else if (state.refusal != null) {
                state.refusal = null;
            }
        }
    }

    /** Voids all entries. */
    public void forget() {
        generation.incrementAndGet();
    }

    /** The receipt of a charge that was refused, or that took the last permit. */
    record Entry(Receipt receipt, long learnedAt, int generation) {

        static final int BYTES = 168;

        /** Whether the next charge would be refused, unless room has been made meanwhile. */
        boolean bars(Charge next, long age) {
            Charge last = receipt.charge();
            return age >= 0
                    && age < receipt.retryIn()
                    && next.amount() >= (receipt.fits() ? 1 : last.amount())
                    && next.maxDelay() == last.maxDelay()
                    && next.limit().count() == last.limit().count()
                    && next.limit().capacity() == last.limit().capacity();
        }

        /** Whether a charge that it bars is so like it, and so soon after, that the store need not be asked. */
        boolean answers(Charge next, long age) {
            return age < TRUSTED_FOR
                    && !receipt.fits()
                    && next.amount() == receipt.charge().amount();
        }

        Receipt refuse(Charge next, long age) {
            long wait = receipt.retryIn() == Receipt.NEVER ? Receipt.NEVER : receipt.retryIn() - age;
            return new Receipt(
                    next,
                    Receipt.Outcome.REFUSED,
                    Receipt.Source.CACHE,
                    receipt.left(),
                    0,
                    wait,
                    receipt.at() + age,
                    receipt.resetAt(),
                    0,
                    null,
                    receipt.credits());
        }
    }
}
