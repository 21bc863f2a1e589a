package dev.ratelimit.sample;

import dev.ratelimit.testservers.Prerequisite;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Programs that a test needs from the machine. */
final class Installed {

    private Installed() {}

    /** The first of these on the PATH; with none, the test is skipped. */
    static Path program(String... names) {
        Optional<Path> found = Stream.of(names)
                .flatMap(name -> Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                        .map(directory -> Path.of(directory, name)))
                .filter(Files::isExecutable)
                .findFirst();
        Prerequisite.require(found.isPresent(), "The PATH has none of " + List.of(names));
        return found.orElseThrow();
    }
}
