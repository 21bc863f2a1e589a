package dev.ratelimit.store.jdbc;

import dev.ratelimit.store.Accounts;
import java.util.List;

/** Accounts in the database. */
record JdbcAccounts(JdbcStore store) implements Accounts {

    @Override
    public boolean grant(Id account, long amount, String grantId) {
        return store.run(transaction -> {
            String credits = Counters.creditsId(transaction, account);
            String grant = transaction.id("grant", account.policy(), account.key(), grantId);
            transaction.lock(List.of(credits, grant));
            if (transaction.get(grant) != null) {
                return false;
            }
            transaction.putNumber(grant, amount, Transaction.FOR_EVER);
            transaction.putNumber(
                    credits, Accounts.balanceAfter(transaction.getNumber(credits), amount), Transaction.FOR_EVER);
            return true;
        });
    }

    @Override
    public long credits(Id account) {
        return store.run(transaction -> transaction.getNumber(Counters.creditsId(transaction, account)));
    }

    @Override
    public List<PastUsage> history(Id account) {
        return store.run(transaction -> transaction.usage.history(account));
    }
}
