package dev.ratelimit.benchmarks.contenders;

import java.util.List;
import java.util.stream.IntStream;

/** Whom a request comes from. The address is only ever the text of a key or header. */
public record Caller(String user, String address) {

    public static List<Caller> first(int count) {
        return IntStream.range(0, count)
                .mapToObj(n -> new Caller("u" + n, "10." + (n >> 16) + "." + ((n >> 8) & 255) + "." + (n & 255)))
                .toList();
    }
}
