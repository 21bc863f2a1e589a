package dev.ratelimit.benchmarks.measure;

import dev.ratelimit.benchmarks.contenders.Setup;
import dev.ratelimit.testservers.DatabaseServer;
import dev.ratelimit.testservers.Link;
import dev.ratelimit.testservers.RedisCluster;
import dev.ratelimit.testservers.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;

/** The Redis that the contenders of one scenario share, and its own account of what they cost it. */
record RedisUnderTest(Work work, String url, List<RedisServer> primaries, Runnable stop) implements AutoCloseable {

    static RedisUnderTest start(Work work) {
        if (work.topology() == Work.Topology.CLUSTER) {
            // Under full load a node can be slow to answer, and no failover is wanted here.
            RedisCluster cluster = RedisCluster.start("--cluster-node-timeout", "15000");
            return new RedisUnderTest(work, cluster.url(), cluster.primaries(), cluster::close);
        }
        if (work.topology() == Work.Topology.POSTGRES) {
            DatabaseServer database = DatabaseServer.start("postgresql");
            return new RedisUnderTest(work, database.createDatabase(), List.of(), database::close);
        }
        RedisServer server = RedisServer.start();
        if (work.topology() != Work.Topology.DISTANT) {
            return new RedisUnderTest(work, server.url(), List.of(server), server::close);
        }
        Link link = Link.to(server.port()).delay(Duration.ofMillis(1));
        return new RedisUnderTest(work, link.url(), List.of(server), () -> {
            link.close();
            server.close();
        });
    }

    Setup setup(String namespace, long allowance) {
        return new Setup(url, work.topology() == Work.Topology.CLUSTER, namespace, work.threeLimits(), allowance);
    }

    void flush() {
        primaries.forEach(server -> server.commands().flushall());
    }

    long keys() {
        return primaries.stream()
                .mapToLong(server -> server.commands().dbsize())
                .sum();
    }

    long scriptCalls() {
        return primaries.stream().mapToLong(RedisServer::scriptCalls).sum();
    }

    double cpuMicros() {
        return 1e6 * (total("used_cpu_user") + total("used_cpu_sys"));
    }

    double commands() {
        return total("total_commands_processed");
    }

    /** What a replica, or the append-only file, would have been sent. */
    double replicatedBytes() {
        return total("master_repl_offset");
    }

    /** Redis counts what it replicates only once a replica has asked for it. This one leaves at once. */
    void countReplication() {
        for (RedisServer server : primaries) {
            try (Socket replica = new Socket(InetAddress.getLoopbackAddress(), server.port())) {
                replica.getOutputStream().write("PSYNC ? -1\r\n".getBytes(StandardCharsets.US_ASCII));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    double bytes() {
        return total("used_memory");
    }

    @Override
    public void close() {
        stop.run();
    }

    private double total(String field) {
        return primaries.stream()
                .mapToDouble(server -> Double.parseDouble(server.info(field).orElseThrow()))
                .sum();
    }
}
