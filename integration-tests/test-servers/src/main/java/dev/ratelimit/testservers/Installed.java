package dev.ratelimit.testservers;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Programs that a test needs from the machine. */
public final class Installed {

    /** Debian keeps servers in directories that are not on a user's PATH. TEST_PROGRAMS_PATH replaces all. */
    private static final String DIRECTORIES = Objects.requireNonNullElse(
            System.getenv("TEST_PROGRAMS_PATH"),
            Objects.requireNonNullElse(System.getenv("PATH"), "") + File.pathSeparator + "/usr/sbin"
                    + postgresDirectories());

    private Installed() {}

    private static String postgresDirectories() {
        return IntStream.rangeClosed(13, 25)
                .mapToObj(version -> File.pathSeparator + "/usr/lib/postgresql/" + version + "/bin")
                .collect(Collectors.joining());
    }

    /** The first of these that is installed; with none, the test is skipped. */
    public static Path program(String... names) {
        Optional<Path> found =
                Stream.of(names).flatMap(name -> find(name).stream()).findFirst();
        Prerequisite.require(found.isPresent(), "The PATH has none of " + List.of(names));
        return found.orElseThrow();
    }

    static Optional<Path> find(String name) {
        return Stream.of(DIRECTORIES.split(File.pathSeparator, -1))
                .map(directory -> Path.of(directory, name).toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst();
    }
}
