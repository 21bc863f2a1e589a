package dev.ratelimit.store;

import dev.ratelimit.support.Stores;
import dev.ratelimit.testservers.RedisServer;
import org.testcontainers.containers.GenericContainer;

/** On a local server or, with {@code -Dredis.image=valkey/valkey:9}, on that image. */
class RedisContractTest extends StoreContract {

    private GenericContainer<?> container;

    @Override
    Store open(Ticker clock) {
        String image = System.getProperty("redis.image");
        if (image == null) {
            return Stores.redis(RedisServer.shared().url(), clock);
        }
        container = new GenericContainer<>(image).withExposedPorts(6379);
        container.start();
        return Stores.redis("redis://" + container.getHost() + ":" + container.getFirstMappedPort(), clock);
    }

    @Override
    void stopServers() {
        if (container != null) {
            container.stop();
        }
    }
}
