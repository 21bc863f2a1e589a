package dev.ratelimit.store;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Accounts for the memory store, so that tests need no database. */
public final class MemoryAccounts extends Bookkeeper implements Accounts {

    private static final int MOST_GRANTS = 100_000;
    private static final int MOST_PERIODS = 20_000;

    private record Grant(Id account, String id) {}

    private record PeriodId(Id account, RatePeriod length, long end) {}

    private final Ticker ticker;
    private final Set<Grant> grants = new HashSet<>();
    private final Map<Id, Long> balances = new ConcurrentHashMap<>();
    private final Map<PeriodId, PastUsage> periods = Caffeine.newBuilder()
            .maximumSize(MOST_PERIODS)
            .executor(Runnable::run)
            .<PeriodId, PastUsage>build()
            .asMap();

    MemoryAccounts(Ticker ticker) {
        this.ticker = ticker;
    }

    /** False if charges under this limit can skip the accounts. */
    boolean concern(Limit limit) {
        return limit.period().calendar() || !balances.isEmpty();
    }

    @Override
    public synchronized boolean grant(Id account, long amount, String grantId) {
        if (grants.size() >= MOST_GRANTS) {
            throw new IllegalStateException(
                    "The memory store keeps at most " + MOST_GRANTS + " grants. Set store to jdbc.");
        }
        boolean first = grants.add(new Grant(account, grantId));
        addToBalance(account, first ? amount : 0);
        return first;
    }

    @Override
    public long credits(Id account) {
        return balance(account);
    }

    @Override
    public List<PastUsage> history(Id account) {
        return periods.entrySet().stream()
                .filter(each -> each.getKey().account.equals(account) && each.getKey().end <= ticker.micros())
                .map(Map.Entry::getValue)
                .sorted(Comparator.comparingLong(PastUsage::end).reversed().thenComparing(PastUsage::period))
                .toList();
    }

    @Override
    protected long balance(Id account) {
        return balances.getOrDefault(account, 0L);
    }

    @Override
    protected void addToBalance(Id account, long change) {
        balances.compute(account, (same, balance) -> Accounts.balanceAfter(balance == null ? 0 : balance, change));
    }

    @Override
    protected long creditsSpentIn(Period period) {
        PastUsage known = periods.get(id(period, period.end()));
        return known == null ? 0 : known.credits();
    }

    @Override
    protected void addUsage(Period period, long used, long credits) {
        periods.merge(
                id(period, period.end()),
                new PastUsage(
                        period.limit().periodName(),
                        period.end(),
                        period.limit().count(),
                        used,
                        credits),
                (known, added) -> new PastUsage(
                        added.period(),
                        added.end(),
                        added.allowance(),
                        known.used() + used,
                        known.credits() + credits));
    }

    @Override
    protected void move(long formerEnd, Period period) {
        Optional.ofNullable(periods.remove(id(period, formerEnd)))
                .ifPresent(known -> addUsage(period, known.used(), known.credits()));
    }

    private static PeriodId id(Period period, long end) {
        return new PeriodId(period.account(), period.limit().period(), end);
    }

    public synchronized void clear() {
        grants.clear();
        balances.clear();
        periods.clear();
    }
}
