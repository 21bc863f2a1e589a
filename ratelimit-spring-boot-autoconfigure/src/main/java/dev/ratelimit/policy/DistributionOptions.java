package dev.ratelimit.policy;

/**
 * How instances share a policy's counts.
 *
 * @param inDatabase whether they are kept in the application's database
 */
public record DistributionOptions(OnFailure onFailure, Consistency consistency, int shards, boolean inDatabase) {

    public static final DistributionOptions DEFAULT = new DistributionOptions(OnFailure.LOCAL, Consistency.EXACT, 1);

    public DistributionOptions(OnFailure onFailure, Consistency consistency, int shards) {
        this(onFailure, consistency, shards, false);
    }

    /** Other options, in the same store. */
    public DistributionOptions with(OnFailure otherOnFailure, Consistency otherConsistency, int otherShards) {
        return new DistributionOptions(otherOnFailure, otherConsistency, otherShards, inDatabase);
    }

    /** Whether a key's allowance is held in pieces, as leases or shards. */
    public boolean divided() {
        return consistency == Consistency.LEASED || shards > 1;
    }
}
