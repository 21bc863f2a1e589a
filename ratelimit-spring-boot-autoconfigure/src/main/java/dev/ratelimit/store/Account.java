package dev.ratelimit.store;

/** Names one caller's usage of one limit. */
public record Account(String limit, Key key) {}
