package com.example;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.web.client.RestClient;

/** The application in a JVM of its own, on one of the class paths that the build has written. */
final class RunningExports implements AutoCloseable {

    private static final Pattern STARTED = Pattern.compile("(?s)Tomcat started on port (\\d+).*Started Exports");

    private final Path log = Files.createTempFile(Path.of("target"), "exports", ".log");
    private final Process process;

    RunningExports(String classPath, String... settings) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                "target/classes" + File.pathSeparator
                        + Files.readString(Path.of(classPath)).strip(),
                Exports.class.getName(),
                "--server.port=0"));
        command.addAll(List.of(settings));
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    int status(String path) {
        return client().get()
                .uri(path)
                .exchange((request, response) -> response.getStatusCode().value());
    }

    String body(String path) {
        return client().get().uri(path).retrieve().body(String.class);
    }

    private RestClient client() {
        Matcher started = await().pollDelay(Duration.ZERO)
                .atMost(Duration.ofMinutes(2))
                .until(() -> STARTED.matcher(Files.readString(log)), found -> found.find() || !process.isAlive());
        return RestClient.create("http://127.0.0.1:" + started.group(1));
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
