package dev.ratelimit.store;

class MemoryContractTest extends StoreContract {

    @Override
    Store open(Ticker clock) {
        return new MemoryStore(clock);
    }

    @Override
    long saturatedSeconds() {
        return 86_400;
    }
}
