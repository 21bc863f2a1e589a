package dev.ratelimit.store;

import dev.ratelimit.store.memory.MemoryStore;

class MemoryContractTest extends StoreContract {

    @Override
    Backend open(Ticker clock) {
        return new MemoryStore(clock);
    }

    @Override
    long saturatedSeconds() {
        return 86_400;
    }
}
