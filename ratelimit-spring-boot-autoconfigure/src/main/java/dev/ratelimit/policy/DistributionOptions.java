package dev.ratelimit.policy;

/** How instances share a policy's counts. */
public record DistributionOptions(OnFailure onFailure, Consistency consistency, int shards) {

    public static final DistributionOptions DEFAULT = new DistributionOptions(OnFailure.LOCAL, Consistency.EXACT, 1);

    /** Whether a key's allowance is held in pieces, as leases or shards. */
    public boolean divided() {
        return consistency == Consistency.LEASED || shards > 1;
    }
}
