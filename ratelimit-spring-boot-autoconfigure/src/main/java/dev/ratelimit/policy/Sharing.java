package dev.ratelimit.policy;

/** How instances share a policy's counts. */
public record Sharing(OnFailure onFailure, Consistency consistency, int shards) {

    public static final Sharing DEFAULT = new Sharing(OnFailure.LOCAL, Consistency.EXACT, 1);

    /** Whether a key's allowance is held in pieces, as leases or sibling keys. */
    public boolean divided() {
        return consistency == Consistency.LEASED || shards > 1;
    }
}
