package dev.ratelimit.store;

/** The store that an application is configured with, from start-up to shutdown. */
public interface Backend extends Store, AutoCloseable {

    StoreStatus status();

    /** Whether other instances use it too, and so whether it pays to spare it work. */
    boolean shared();

    @Override
    void close();
}
