package dev.ratelimit.store;

/** A store that other instances use too. */
public interface SharedStore extends Store, AutoCloseable {

    StoreStatus status();

    @Override
    void close();
}
