package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Store;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One primary, wherever Sentinel says. It goes on asking while all is well, because a primary that has been replaced
 * accepts writes until it is told, and instances that stayed with it would count apart from the others.
 */
final class Sentinel implements Topology {

    private final RedisURI set;
    private final TopologyDiscovery sentinels;
    private final Function<NodeAddress, NodeClient> newClient;
    private final Store fallback;

    private @Nullable NodeAddress named;
    private volatile @Nullable SingleServer primary;

    Sentinel(RedisURI set, Connector connector, Function<NodeAddress, NodeClient> newClient, Store fallback) {
        this.set = set;
        this.newClient = newClient;
        this.fallback = fallback;
        sentinels = new TopologyDiscovery(
                connector,
                Duration.ofSeconds(1),
                CommandType.SENTINEL,
                "get-master-addr-by-name",
                set.getSentinelMasterId());
        sentinels.useServers(set.getSentinels());
    }

    @Override
    public CompletableFuture<Void> apply(List<? extends Charge> charges) {
        SingleServer server = primary;
        return (server == null ? fallback : server).apply(charges);
    }

    @Override
    public CompletableFuture<List<String>> run(ScriptCall call) {
        SingleServer server = primary;
        return server == null ? FailureMessages.unusable(failure()) : server.run(call);
    }

    @Override
    public CompletableFuture<?> maintain() {
        if (requireNonNullElse(sentinels.failure(), "").contains("NOAUTH")) {
            // A URL has room for one password, and sentinels commonly have that of their primary.
            sentinels.useServers(set.getSentinels().stream()
                    .map(each -> RedisURI.builder(each).withAuthentication(set).build())
                    .toList());
        }
        SingleServer before = primary;
        return CompletableFuture.allOf(
                repair(before),
                sentinels
                        .ask(failure() != null, this::follow)
                        .thenCompose(asked -> repair(Objects.equals(before, primary) ? null : primary)));
    }

    private static CompletableFuture<?> repair(@Nullable SingleServer server) {
        return server == null ? CompletableFuture.completedFuture(true) : server.maintain();
    }

    private synchronized void follow(List<Object> answer, String host) {
        if (answer == null || answer.size() < 2) {
            throw new RedisException("Sentinel knows no primary named " + set.getSentinelMasterId());
        }
        NodeAddress node = NodeAddress.in(answer, host);
        if (!node.equals(named)) {
            List<NodeClient> old = clients();
            named = node;
            primary = new SingleServer(newClient.apply(node), fallback);
            var unused = NodeClient.closeAll(old);
        }
    }

    @Override
    public @Nullable String failure() {
        SingleServer server = primary;
        return server == null
                ? requireNonNullElse(sentinels.failure(), "No sentinel has answered yet")
                : server.failure();
    }

    @Override
    public List<NodeClient> clients() {
        SingleServer server = primary;
        return server == null ? List.of() : server.clients();
    }
}
