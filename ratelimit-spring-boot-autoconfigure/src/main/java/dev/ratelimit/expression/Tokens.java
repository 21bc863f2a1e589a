package dev.ratelimit.expression;

/** The size of a call to a model, estimated or reported. */
public record Tokens(long input, long output, String model) {}
