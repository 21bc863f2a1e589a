package dev.ratelimit.testservers;

import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.sentinel.api.sync.RedisSentinelCommands;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Function;

/** A primary, its replica, and one sentinel that promotes the replica about a second after the primary dies. */
public final class RedisSentinel implements AutoCloseable {

    public static final String MASTER_NAME = "main";

    private final List<RedisServer> servers;
    private final RedisServer sentinel;

    private RedisSentinel(String... redisArgs) {
        RedisServer primary = RedisServer.start(redisArgs);
        String password = primary.password().orElse("");
        primary.commands().configSet("masterauth", password);
        RedisServer replica = RedisServer.withConfig("""
                replicaof %s %d
                masterauth '%s'
                """.formatted(FreePort.HOST, primary.port(), password), redisArgs);
        servers = List.of(primary, replica.restart());
        // A sentinel looks for replicas at once, and then only every ten seconds.
        replica.awaitReplication();
        sentinel = new RedisServer(sentinelConfig(primary), List.of("--sentinel")).restart();
        Wait.until("the sentinel can promote the replica", this::knowsReplica);
    }

    /** The arguments go to the primary and the replica; the sentinel itself needs no password. */
    public static RedisSentinel start(String... redisArgs) {
        return new RedisSentinel(redisArgs);
    }

    public String url() {
        return "redis-sentinel://" + sentinel.address() + "#" + MASTER_NAME;
    }

    public RedisServer sentinel() {
        return sentinel;
    }

    /** The server that the sentinel names as primary now. */
    public RedisServer primary() {
        int port = ((InetSocketAddress) ask(commands -> commands.getMasterAddrByName(MASTER_NAME))).getPort();
        return servers.get(servers.get(0).port() == port ? 0 : 1);
    }

    /** The other server. */
    public RedisServer replica() {
        return servers.get(1 - servers.indexOf(primary()));
    }

    /** Kills the primary and waits until the sentinel names its successor. */
    public void failOver() {
        RedisServer old = primary();
        old.kill();
        Wait.until("the sentinel promotes the replica", () -> !primary().equals(old));
    }

    @Override
    public void close() {
        sentinel.close();
        servers.forEach(RedisServer::close);
    }

    private static String sentinelConfig(RedisServer primary) {
        return """
                sentinel monitor %1$s %2$s %3$d 1
                sentinel down-after-milliseconds %1$s 1000
                sentinel failover-timeout %1$s 3000
                """.formatted(MASTER_NAME, FreePort.HOST, primary.port())
                + primary.password()
                        .map(password -> "sentinel auth-pass %s '%s'".formatted(MASTER_NAME, password))
                        .orElse("");
    }

    private boolean knowsReplica() {
        return ask(commands -> commands.replicas(MASTER_NAME)).stream()
                .anyMatch(replica -> "ok".equals(replica.get("master-link-status")));
    }

    private <T> T ask(Function<RedisSentinelCommands<String, String>, T> question) {
        try (var connection = RedisServer.CLIENT.connectSentinel(StringCodec.UTF8, sentinel.uri())) {
            return question.apply(connection.sync());
        }
    }
}
