package dev.ratelimit.benchmarks.overload;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.testservers.FreePort;
import dev.ratelimit.testservers.Workspace;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Scanner;

/** A {@link ServiceMain} in a JVM of its own, at a low priority so that its threads cannot hold the load back. */
final class Service implements AutoCloseable {

    final int port = FreePort.reserve();

    private final Workspace workspace = new Workspace();
    private final PrintWriter input;
    private final Scanner output;

    Service() {
        List<String> command = List.of(
                "nice",
                "-n",
                "19",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx1g",
                "-Djava.io.tmpdir=" + workspace.directory(),
                "-cp",
                System.getProperty("java.class.path"),
                ServiceMain.class.getName(),
                Integer.toString(port));
        Process process = workspace.start(new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT));
        input = new PrintWriter(process.outputWriter(UTF_8), true);
        output = new Scanner(process.inputReader(UTF_8));
        awaitReady();
    }

    void usePeer(String name) {
        input.println(name);
        awaitReady();
    }

    private void awaitReady() {
        if (output.findWithinHorizon(ServiceMain.READY, 0) == null) {
            throw new IllegalStateException("The service has exited");
        }
    }

    @Override
    public void close() {
        input.close();
        workspace.close();
    }
}
