package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.DeadlineTimer;
import dev.ratelimit.store.FanOut;
import dev.ratelimit.store.PendingAnswer;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.redis.PendingDecision.RoutingMode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Sends each charge and command to the primary of its slot. It follows a cluster's redirections, so a slot that is
 * moving, or has moved, is still decided rightly until the layout catches up.
 */
record Router(Primaries primaries, DeadlineTimer timer) implements Store, Commands {

    private static final int MAX_REDIRECTS = 8;

    @Override
    public CompletableFuture<List<Receipt>> apply(List<Charge> charges, boolean callerWaits) {
        long deadline = timer.deadline();
        NodeClient only = primaries.isCluster() ? null : primaries.clientOf(0);
        if (only != null) {
            return only.submit(new PendingDecision(charges, RoutingMode.ANY, deadline), callerWaits);
        }
        return FanOut.apply(charges, charge -> firstLeg(charge.state().digest().slot(), deadline), callerWaits);
    }

    private Store firstLeg(int slot, long deadline) {
        NodeClient client = primaries.clientOf(slot);
        return client == null
                ? (charges, callerWaits) -> PendingAnswer.notSent(charges)
                : new Leg(this, client, RoutingMode.SAME_SLOT, slot, deadline, 0);
    }

    /** Each failure of routing sends the charges again, to the node that Redis names or one by one. */
    private CompletableFuture<List<Receipt>> reroute(PendingDecision failed, Leg leg) {
        if (!(failed.failure() instanceof JedisDataException error) || leg.redirects == MAX_REDIRECTS) {
            return failed;
        }
        Redirect redirect = Redirect.in(error, leg.client.host());
        if (redirect != null) {
            RoutingMode routing = !redirect.permanent()
                    ? RoutingMode.ASKING
                    : leg.routing == RoutingMode.ASKING ? RoutingMode.ALONE : leg.routing;
            return leg.next(primaries.follow(redirect), routing, leg.group).apply(failed.charges, false);
        }
        // While a slot moves, Redis refuses a call with several keys unless all are on one side, but never a lone key.
        if (Redirect.straddles(error) && (!leg.routing.isAlone() || failed.charges.size() > 1)) {
            NodeClient owner = requireNonNullElse(primaries.clientOf(failed.slot()), leg.client);
            return FanOut.apply(
                    failed.charges,
                    charge -> leg.next(owner, RoutingMode.ALONE, failed.charges.indexOf(charge)),
                    false);
        }
        return failed;
    }

    @Override
    public @Nullable Object call(int slot, CommandArguments command) {
        NodeClient client = primaries.clientOf(slot);
        if (client == null) {
            throw FailureMessages.unusable(primaries.failure());
        }
        boolean asking = false;
        for (int redirects = 0; ; redirects++) {
            try {
                return client.call(command, asking);
            } catch (JedisDataException error) {
                Redirect redirect = Redirect.in(error, client.host());
                if (redirect == null || redirects == MAX_REDIRECTS || !primaries.isCluster()) {
                    throw error;
                }
                client = primaries.follow(redirect);
                asking = !redirect.permanent();
            }
        }
    }

    /** One attempt to reach a node. Charges travel together if their legs are equal, so {@code group} parts them. */
    private record Leg(Router router, NodeClient client, RoutingMode routing, int group, long deadline, int redirects)
            implements Store {

        Leg next(NodeClient to, RoutingMode nextRouting, int nextGroup) {
            return new Leg(router, to, nextRouting, nextGroup, deadline, redirects + 1);
        }

        @Override
        public CompletableFuture<List<Receipt>> apply(List<Charge> charges, boolean callerWaits) {
            PendingDecision decision = new PendingDecision(charges, routing, deadline);
            return client.submit(decision, callerWaits).thenCompose(receipts -> router.reroute(decision, this));
        }
    }
}
