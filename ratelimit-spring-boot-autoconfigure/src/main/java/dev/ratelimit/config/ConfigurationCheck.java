package dev.ratelimit.config;

/** A bean of this type adds its problems to the others, once all singletons exist. */
@FunctionalInterface
public interface ConfigurationCheck {

    void check(Problems problems);
}
