package dev.ratelimit.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The processor's time since the machine started, and how much of it a virtual machine's host took. Only Linux tells.
 */
record StolenTime(long stolen, long all) {

    static StolenTime now() {
        try {
            long[] ticks = Stream.of(
                            Files.readAllLines(Path.of("/proc/stat")).get(0).split(" +"))
                    .skip(1)
                    .limit(8)
                    .mapToLong(Long::parseLong)
                    .toArray();
            return new StolenTime(ticks[7], LongStream.of(ticks).sum());
        } catch (IOException notLinux) {
            return new StolenTime(0, 0);
        }
    }

    double shareSince(StolenTime before) {
        return (double) (stolen - before.stolen) / Math.max(1, all - before.all);
    }
}
