package dev.ratelimit.testservers;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import redis.embedded.core.ExecutableProvider;

/** The {@code redis-server} on the PATH, else the one in the embedded-redis jar, so that a bare machine has one. */
final class RedisBinary {

    static final Path PATH = Installed.find("redis-server").orElseGet(RedisBinary::unpack);

    private RedisBinary() {}

    private static Path unpack() {
        try {
            File directory = new Workspace().directory().toFile();
            return ExecutableProvider.newJarResourceProvider(directory).get().toPath();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
