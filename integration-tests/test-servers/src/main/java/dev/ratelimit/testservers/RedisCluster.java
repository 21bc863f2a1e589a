package dev.ratelimit.testservers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.lettuce.core.MigrateArgs;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.Partitions;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.codec.StringCodec;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A Redis Cluster of three primaries that notices a dead node within about a second. The other shards go on serving
 * while one is down, unless started with {@code "--cluster-require-full-coverage", "yes"}.
 */
public final class RedisCluster implements AutoCloseable {

    private static final int SHARDS = 3;
    private static final String CONFIG = """
            cluster-enabled yes
            cluster-node-timeout 1000
            cluster-require-full-coverage no
            cluster-replica-validity-factor 0
            cluster-allow-replica-migration no
            """;

    private final List<RedisServer> nodes;

    private RedisCluster(int size, String... redisArgs) {
        nodes = Stream.generate(() -> RedisServer.withConfig(CONFIG, redisArgs).restart())
                .limit(size)
                .toList();
        assignSlots();
        introduceNodes();
        attachReplicas();
        for (RedisServer node : nodes) {
            Wait.until(node + " sees the whole cluster", () -> seesWholeCluster(node));
        }
    }

    public static RedisCluster start(String... redisArgs) {
        return new RedisCluster(SHARDS, redisArgs);
    }

    /** With one replica for each primary. */
    public static RedisCluster startWithReplicas(String... redisArgs) {
        return new RedisCluster(2 * SHARDS, redisArgs);
    }

    /** The address of one node. */
    public String url() {
        return nodes.get(0).url();
    }

    public List<RedisServer> nodes() {
        return nodes;
    }

    /** The running nodes that are primaries now. It asks each, so none may be frozen. */
    public List<RedisServer> primaries() {
        return nodes.stream().filter(RedisServer::isPrimary).toList();
    }

    /** The running primary that serves the slot now; waits for a failover if there is none. */
    public RedisServer primaryOf(int slot) {
        Wait.until(
                "slot " + slot + " has a primary", () -> owners(slot).findAny().isPresent());
        return owners(slot).findFirst().orElseThrow();
    }

    /** Moves a slot and its keys by the steps of a live resharding, so clients meet ASK, TRYAGAIN and MOVED. */
    public void moveSlot(int slot, RedisServer target) {
        RedisServer source = primaryOf(slot);
        if (source.equals(target)) {
            return;
        }
        RedisCommands<String, String> from = source.commands();
        RedisCommands<String, String> to = target.commands();
        String targetId = to.clusterMyId();
        to.clusterSetSlotImporting(slot, from.clusterMyId());
        from.clusterSetSlotMigrating(slot, targetId);
        migrateKeys(slot, source, target);
        to.clusterSetSlotNode(slot, targetId);
        from.clusterSetSlotNode(slot, targetId);
    }

    @Override
    public void close() {
        nodes.forEach(RedisServer::close);
    }

    /** One key at a time, by a connection that keeps binary key names intact. */
    private static void migrateKeys(int slot, RedisServer source, RedisServer target) {
        try (var connection = RedisServer.CLIENT.connect(new StringCodec(ISO_8859_1), source.uri())) {
            RedisCommands<String, String> from = connection.sync();
            while (from.clusterCountKeysInSlot(slot) > 0) {
                for (String key : from.clusterGetKeysInSlot(slot, 100)) {
                    MigrateArgs<String> args = MigrateArgs.Builder.key(key);
                    target.password().ifPresent(args::auth);
                    from.migrate(FreePort.HOST, target.port(), 0, 10_000, args);
                }
            }
        }
    }

    private void assignSlots() {
        for (int shard = 0; shard < SHARDS; shard++) {
            RedisCommands<String, String> primary = nodes.get(shard).commands();
            primary.clusterAddSlots(
                    IntStream.range(shard * SlotHash.SLOT_COUNT / SHARDS, (shard + 1) * SlotHash.SLOT_COUNT / SHARDS)
                            .toArray());
            primary.clusterSetConfigEpoch(shard + 1L);
        }
    }

    /** Every pair meets directly, which is quicker than gossip. */
    private void introduceNodes() {
        for (int i = 0; i < nodes.size(); i++) {
            for (RedisServer earlier : nodes.subList(0, i)) {
                nodes.get(i).commands().clusterMeet(FreePort.HOST, earlier.port());
            }
        }
    }

    private void attachReplicas() {
        for (int i = SHARDS; i < nodes.size(); i++) {
            RedisServer replica = nodes.get(i);
            String primaryId = nodes.get(i - SHARDS).commands().clusterMyId();
            Wait.until(replica + " knows its primary", () -> view(replica).getPartitionByNodeId(primaryId) != null);
            replica.commands().clusterReplicate(primaryId);
        }
        nodes.subList(SHARDS, nodes.size()).forEach(RedisServer::awaitReplication);
    }

    private boolean seesWholeCluster(RedisServer node) {
        String info = node.commands().clusterInfo();
        long replicas =
                view(node).stream().filter(seen -> seen.getSlaveOf() != null).count();
        return info.contains("cluster_state:ok")
                && info.contains("cluster_slots_ok:" + SlotHash.SLOT_COUNT)
                && replicas == nodes.size() - SHARDS;
    }

    private Stream<RedisServer> owners(int slot) {
        return primaries().stream()
                .filter(node -> view(node).stream()
                        .anyMatch(seen -> seen.is(RedisClusterNode.NodeFlag.MYSELF) && seen.hasSlot(slot)));
    }

    private static Partitions view(RedisServer node) {
        return ClusterPartitionParser.parse(node.commands().clusterNodes());
    }
}
