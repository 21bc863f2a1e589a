package dev.ratelimit.store.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.support.Stores;
import dev.ratelimit.testservers.RedisCluster;
import dev.ratelimit.testservers.RedisServer;
import org.junit.jupiter.api.Test;

class OtherScriptsTest {

    private static final String PUT =
            "redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) return redis.call('HGETALL', KEYS[1])";

    private static RedisStore connect(String url) {
        return Stores.connect(url, RedisBackedApp.DEADLINE);
    }

    @Test
    void aScriptRunsUnderThePrefixAndItsFailuresAreItsOwn() {
        try (RedisServer redis = RedisServer.start();
                RedisStore store = connect(redis.url())) {
            assertThat(store.run(LuaScript.of(PUT), "notes", "é", "1")).containsExactly("é", "1");
            assertThat(redis.commands().hget("app:rl1:notes", "é")).isEqualTo("1");
            assertThat(store.run(LuaScript.of("return 7"), "notes")).containsExactly("7");
            assertThat(store.run(LuaScript.of("return 'a'"), "notes")).containsExactly("a");
            assertThat(store.run(LuaScript.of("return nil"), "notes")).isEmpty();

            assertThatThrownBy(() -> store.run(LuaScript.of("return redis.call('GET', KEYS[1])"), "notes"))
                    .hasMessageContaining("WRONGTYPE");
            assertThat(store.status().degraded()).isFalse();

            redis.freeze();
            assertThatThrownBy(() -> store.run(LuaScript.of("return 1"), "notes"))
                    .hasMessageContaining("No answer within 1000 ms");
        }
    }

    @Test
    void aScriptFindsItsKeyOnAnyShard() {
        try (RedisCluster cluster = RedisCluster.start();
                RedisStore store = connect(cluster.url())) {
            for (int i = 0; i < 20; i++) {
                assertThat(store.run(LuaScript.of(PUT), "notes" + i, "a", "b")).containsExactly("a", "b");
            }
            assertThat(cluster.nodes())
                    .allMatch(node -> !node.commands().keys("app:rl1:notes*").isEmpty());
        }
    }
}
