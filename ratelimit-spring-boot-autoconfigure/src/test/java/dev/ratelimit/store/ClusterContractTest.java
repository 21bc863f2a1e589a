package dev.ratelimit.store;

import dev.ratelimit.support.Stores;
import dev.ratelimit.testservers.RedisCluster;

class ClusterContractTest extends StoreContract {

    private RedisCluster cluster;

    @Override
    Store open(Ticker clock) {
        cluster = RedisCluster.start();
        return Stores.redis(cluster.url(), clock);
    }

    @Override
    void stopServers() {
        cluster.close();
    }
}
