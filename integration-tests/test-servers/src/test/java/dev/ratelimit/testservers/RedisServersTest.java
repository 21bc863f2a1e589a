package dev.ratelimit.testservers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SslOptions;
import io.lettuce.core.cluster.SlotHash;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class RedisServersTest {

    @Test
    void aRestartedServerIsEmptyAndStillReachableWithItsPassword() {
        try (RedisServer redis = RedisServer.start("--requirepass", "secret")) {
            redis.commands().eval("return redis.call('set', 'k', 'v')", ScriptOutputType.STATUS);
            assertThat(redis.scriptCalls()).isOne();

            redis.restart();

            assertThat(redis.commands().get("k")).isNull();
        }
    }

    @Test
    void aFrozenServerAnswersOnlyOnceThawed() {
        try (RedisServer redis = RedisServer.start()) {
            var commands = redis.commands();
            redis.freeze();
            CompletableFuture<String> reply = CompletableFuture.supplyAsync(commands::ping);
            assertThatThrownBy(() -> reply.get(200, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);

            redis.thaw();

            assertThat(reply.join()).isEqualTo("PONG");
        }
    }

    @Test
    void aServerThatCannotStartSaysWhy() {
        assertThatThrownBy(() -> RedisServer.start("--no-such-setting", "1")).hasMessageContaining("Bad directive");
    }

    @Test
    void aClientThatTrustsTheCertificateConnectsOverTls() {
        Prerequisite.require(TlsRedisServer.isSupported(), "this redis-server was built without TLS");
        try (TlsRedisServer redis = TlsRedisServer.start();
                RedisClient client = RedisClient.create(redis.url())) {
            SslOptions trust = SslOptions.builder()
                    .trustManager(redis.certificate().pem().toFile())
                    .build();
            client.setOptions(ClientOptions.builder().sslOptions(trust).build());

            assertThat(client.connect().sync().ping()).isEqualTo("PONG");
        }
    }

    @Test
    void aSlotMovesWithItsKeysAndOutlivesItsPrimary() {
        try (RedisCluster cluster = RedisCluster.startWithReplicas()) {
            int slot = SlotHash.getSlot("foo");
            RedisServer target = cluster.primaryOf(0);
            assertThat(cluster.primaryOf(slot)).isNotEqualTo(target);
            cluster.primaryOf(slot).commands().set("foo", "v");

            cluster.moveSlot(slot, target);
            assertThat(target.commands().get("foo")).isEqualTo("v");

            target.kill();
            assertThat(cluster.primaryOf(0)).isNotEqualTo(target);
        }
    }

    @Test
    void theSentinelPromotesTheReplica() {
        try (RedisSentinel redis = RedisSentinel.start();
                RedisClient client = RedisClient.create(redis.url())) {
            RedisServer replica = redis.replica();

            redis.failOver();

            client.connect().sync().set("k", "v");
            assertThat(replica.commands().get("k")).isEqualTo("v");
        }
    }
}
