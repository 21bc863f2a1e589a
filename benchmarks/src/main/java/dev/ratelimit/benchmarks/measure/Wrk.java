package dev.ratelimit.benchmarks.measure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.ratelimit.benchmarks.contenders.Server;
import dev.ratelimit.testservers.Workspace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;

/** HTTP load from wrk, which leaves more of the machine to the server than a Java client would. */
final class Wrk {

    private static final Pattern RESULT = Pattern.compile("result (\\d+) (\\d+) (\\d+) (\\d+)");

    private Wrk() {}

    /** Runs for whole seconds, rounded up. wrk cannot tell a 429 from another error status. */
    static LoadResult flatOut(LoadGenerator generator, Duration duration) {
        Server server = (Server) generator.limiter();
        try (Workspace workspace = new Workspace()) {
            workspace.write("wrk.lua", new ClassPathResource("wrk.lua").getContentAsString(UTF_8));
            workspace.write(
                    "requests",
                    generator.callers().stream().map(server::request).collect(joining()));
            return parse(workspace.run(List.of(
                    "wrk",
                    "--threads=1",
                    "--connections=" + generator.threads(),
                    "--duration=" + duration.plusMillis(999).toSeconds(),
                    "--timeout=10",
                    "--script=wrk.lua",
                    "http://127.0.0.1:" + server.port(),
                    "--",
                    "requests",
                    Integer.toString(ThreadLocalRandom.current().nextInt(1_000_000)))));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static LoadResult parse(String output) {
        Matcher result = RESULT.matcher(output);
        FailedCheck.unless(result.find(), "wrk printed no result: " + output);
        long answered = Long.parseLong(result.group(1));
        long refused = Long.parseLong(result.group(2));
        long failed = Long.parseLong(result.group(3));
        Duration elapsed = Duration.of(Long.parseLong(result.group(4)), ChronoUnit.MICROS);
        return new LoadResult(answered - refused, refused, failed, "socket errors", elapsed, List.of());
    }
}
