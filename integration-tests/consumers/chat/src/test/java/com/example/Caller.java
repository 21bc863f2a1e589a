package com.example;

import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.Map;

/** A client, as the headers that tell it from others. All of them connect from one address. */
record Caller(Map<String, String> headers) {

    static final Caller ANN = user("ann");
    static final Caller BOB = user("bob");

    private static Caller user(String name) {
        String credentials = Base64.getEncoder().encodeToString((name + ":secret").getBytes(StandardCharsets.UTF_8));
        return new Caller(Map.of("Authorization", "Basic " + credentials));
    }

    static Caller at(String address) {
        return new Caller(Map.of("X-Forwarded-For", address));
    }

    static Caller ofTenant(String tenant) {
        return new Caller(Map.of("X-Tenant", tenant));
    }
}
