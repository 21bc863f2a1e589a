package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Outcome;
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
    private final Informants sentinels;
    private final Function<Node, Lane> newLane;
    private final Store fallback;

    private @Nullable Node named;
    private volatile @Nullable SingleServer primary;

    Sentinel(RedisURI set, Connector connector, Function<Node, Lane> newLane, Store fallback) {
        this.set = set;
        this.newLane = newLane;
        this.fallback = fallback;
        sentinels = new Informants(
                connector,
                Duration.ofSeconds(1),
                CommandType.SENTINEL,
                "get-master-addr-by-name",
                set.getSentinelMasterId());
        sentinels.are(set.getSentinels());
    }

    @Override
    public CompletableFuture<List<Outcome>> apply(List<Charge> charges) {
        SingleServer server = primary;
        return (server == null ? fallback : server).apply(charges);
    }

    @Override
    public CompletableFuture<List<String>> run(Errand errand) {
        SingleServer server = primary;
        return server == null ? Trouble.unusable(trouble()) : server.run(errand);
    }

    @Override
    public CompletableFuture<?> maintain() {
        if (requireNonNullElse(sentinels.trouble(), "").contains("NOAUTH")) {
            // A URL has room for one password, and sentinels commonly have that of their primary.
            sentinels.are(set.getSentinels().stream()
                    .map(each -> RedisURI.builder(each).withAuthentication(set).build())
                    .toList());
        }
        SingleServer before = primary;
        return CompletableFuture.allOf(
                repair(before),
                sentinels
                        .ask(trouble() != null, this::follow)
                        .thenCompose(asked -> repair(Objects.equals(before, primary) ? null : primary)));
    }

    private static CompletableFuture<?> repair(@Nullable SingleServer server) {
        return server == null ? CompletableFuture.completedFuture(true) : server.maintain();
    }

    private synchronized void follow(List<Object> answer, String host) {
        if (answer == null || answer.size() < 2) {
            throw new RedisException("Sentinel knows no primary named " + set.getSentinelMasterId());
        }
        Node node = Node.in(answer, host);
        if (!node.equals(named)) {
            List<Lane> old = lanes();
            named = node;
            primary = new SingleServer(newLane.apply(node), fallback);
            var unused = Lane.closeAll(old);
        }
    }

    @Override
    public @Nullable String trouble() {
        SingleServer server = primary;
        return server == null
                ? requireNonNullElse(sentinels.trouble(), "No sentinel has answered yet")
                : server.trouble();
    }

    @Override
    public List<Lane> lanes() {
        SingleServer server = primary;
        return server == null ? List.of() : server.lanes();
    }
}
