package dev.ratelimit.support;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Runs a test's main class in a JVM of its own. */
public final class Jvm {

    private Jvm() {}

    public static List<String> command(String maxHeap, Class<?> main, String... arguments) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return Stream.concat(
                        Stream.of(
                                java,
                                "-Xmx" + maxHeap,
                                "-XX:+ExitOnOutOfMemoryError",
                                "-XX:TieredStopAtLevel=1",
                                "-cp",
                                System.getProperty("java.class.path"),
                                main.getName()),
                        Stream.of(arguments))
                .toList();
    }
}
