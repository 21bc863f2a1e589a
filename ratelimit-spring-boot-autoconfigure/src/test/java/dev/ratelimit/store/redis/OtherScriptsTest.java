package dev.ratelimit.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.testservers.RedisCluster;
import dev.ratelimit.testservers.RedisServer;
import org.junit.jupiter.api.Test;

class OtherScriptsTest {

    private static final String PUT =
            "redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) return redis.call('HGETALL', KEYS[1])";

    private static RedisStore connect(String url) {
        return ScriptBatcherTest.connect(url, RedisBackedApp.DEADLINE);
    }

    @Test
    void aScriptRunsUnderThePrefixAndItsFailuresAreItsOwn() {
        try (RedisServer redis = RedisServer.start();
                RedisStore store = connect(redis.url())) {
            assertThat(store.run(PUT, "notes", "é", "1").join()).containsExactly("é", "1");
            assertThat(redis.commands().hget("app:rl1:notes", "é")).isEqualTo("1");
            assertThat(store.run("return 7", "notes").join()).containsExactly("7");
            assertThat(store.run("return 'a'", "notes").join()).containsExactly("a");
            assertThat(store.run("return nil", "notes").join()).isEmpty();

            assertThatThrownBy(store.run("return redis.call('GET', KEYS[1])", "notes")::join)
                    .hasMessageContaining("WRONGTYPE");
            assertThat(store.status().degraded()).isFalse();

            redis.freeze();
            assertThatThrownBy(store.run("return 1", "notes")::join).hasMessageContaining("No answer within 1000 ms");
        }
    }

    @Test
    void aScriptFindsItsKeyOnAnyShard() {
        try (RedisCluster cluster = RedisCluster.start();
                RedisStore store = connect(cluster.url())) {
            for (int i = 0; i < 20; i++) {
                assertThat(store.run(PUT, "notes" + i, "a", "b").join()).containsExactly("a", "b");
            }
            assertThat(cluster.nodes())
                    .allMatch(node -> !node.commands().keys("app:rl1:notes*").isEmpty());
        }
    }
}
