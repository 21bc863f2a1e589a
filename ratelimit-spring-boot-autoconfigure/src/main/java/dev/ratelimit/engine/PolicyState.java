package dev.ratelimit.engine;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.overload.LoadShedder;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.store.Receipt;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What changes in a policy while the application runs. The variants that annotations make of it all share this. */
public final class PolicyState {

    final Limit banLimit;

    final String planStateName;

    private final @Nullable ProviderSettings provider;
    private final @Nullable LoadShedder shedder;
    private final AtomicInteger slotsInUse = new AtomicInteger();
    private final Set<DecisionEvent> published = ConcurrentHashMap.newKeySet();
    private volatile EffectiveLimits configured;
    private volatile EffectiveLimits limits;
    private volatile List<DecisionListener> listeners = List.of();
    private volatile boolean settledByCode;
    private volatile @Nullable Consumer<Receipt> usageListener;

    PolicyState(PolicyDefinition definition, @Nullable ProviderSettings provider) {
        this.banLimit = Limit.ofBans(definition.name());

        this.planStateName = definition.name() + ":plan";
        this.provider = provider;
        this.shedder = definition.adaptive() ? LoadShedder.create() : null;
        this.configured = new EffectiveLimits(definition, PolicyOverrides.NONE);
        this.limits = configured;
    }

    /** The limits and mode in force, with operators' overrides. */
    public EffectiveLimits limits() {
        return limits;
    }

    /** The limits and mode as configured, ignoring overrides. */
    public EffectiveLimits configuredLimits() {
        return configured;
    }

    /** Replaces all earlier overrides, or throws {@link IllegalArgumentException} and replaces nothing. */
    public synchronized void override(PolicyOverrides overrides) {
        if (!overrides.equals(limits.overrides())) {
            limits = new EffectiveLimits(limits.definition(), overrides);
            if (shedder != null) {
                shedder.fixLimit(overrides.whole().concurrency());
            }
        }
    }

    /** Throws {@link IllegalArgumentException} if the definition could not enforce the overrides in force. */
    public EffectiveLimits limitsUnder(PolicyDefinition next) {
        return new EffectiveLimits(next, limits.overrides());
    }

    /** Takes the definition that these limits were made from. Usage stays, since it is kept by name and period. */
    public synchronized void redefine(EffectiveLimits next) {
        configured = new EffectiveLimits(next.definition(), PolicyOverrides.NONE);
        limits = next.overrides().equals(limits.overrides()) ? next : limitsUnder(next.definition());
    }

    public @Nullable ProviderSettings provider() {
        return provider;
    }

    /** Null unless its concurrency is adaptive. */
    public @Nullable LoadShedder shedder() {
        return shedder;
    }

    /** Whether the application has ever called {@code settle} for it, which no configuration tells. */
    boolean isSettledByCode() {
        return settledByCode;
    }

    void noteSettledByCode() {
        if (!settledByCode) {
            settledByCode = true;
        }
    }

    /** The concurrency slots that this instance holds. */
    public int slotsInUse() {
        return shedder != null ? shedder.inFlight() : slotsInUse.get();
    }

    void countSlots(int change) {
        slotsInUse.addAndGet(change);
    }

    public synchronized void addListener(DecisionListener listener) {
        listeners = Stream.concat(listeners.stream(), Stream.of(listener)).toList();
    }

    /** The listener gets the store's receipts for each call that is allowed. It must be quick. */
    public void listenToUsage(Consumer<Receipt> listener) {
        usageListener = listener;
    }

    void publishUsage(Receipt receipt) {
        Consumer<Receipt> listener = usageListener;
        if (listener != null && receipt.hasFigures()) {
            listener.accept(receipt);
        }
    }

    public void publish(DecisionEvent event, @Nullable ClientKey caller) {
        List<DecisionListener> all = listeners;
        for (int i = 0; i < all.size(); i++) {
            all.get(i).on(event, caller);
        }
    }

    /** Publishes an event that is worth one line in the log, and tells whether this is the first of its kind. */
    boolean publishFirst(DecisionEvent event) {
        publish(event, null);
        return published.add(event);
    }
}
