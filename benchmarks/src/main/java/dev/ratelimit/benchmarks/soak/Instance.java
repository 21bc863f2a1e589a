package dev.ratelimit.benchmarks.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.benchmarks.contenders.ApiClient;
import dev.ratelimit.benchmarks.contenders.Caller;
import dev.ratelimit.benchmarks.contenders.Limiter;
import dev.ratelimit.benchmarks.soak.InstanceMain.Question;
import dev.ratelimit.testservers.Workspace;
import java.io.PrintWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.TimeUnit;

/** An application with our filter and three limits, in a JVM of its own so that its heap and threads are its own. */
final class Instance implements Limiter {

    private final Workspace workspace = new Workspace();
    private final Process process;
    private final PrintWriter questions;
    private final Scanner output;
    private final ApiClient client;

    Instance(String redisUrl) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.add("-Djava.io.tmpdir=" + workspace.directory());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), InstanceMain.class.getName(), redisUrl));
        process = workspace.start(new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT));
        questions = new PrintWriter(process.outputWriter(UTF_8), true);
        output = new Scanner(process.inputReader(UTF_8));
        client = new ApiClient((int) ask(Question.PORT));
    }

    long ask(Question question) {
        questions.println(question);
        if (output.findWithinHorizon(InstanceMain.ANSWER, 0) == null) {
            throw new IllegalStateException("An instance has exited");
        }
        return Long.parseLong(output.nextLine());
    }

    @Override
    public boolean admit(Caller caller) {
        return client.admit(caller);
    }

    @Override
    public long fallbacks() {
        return ask(Question.FALLBACKS);
    }

    /** Lets it exit by itself first, so that a flight recording is written. */
    @Override
    public void close() {
        client.close();
        questions.close();
        process.onExit().completeOnTimeout(process, 10, TimeUnit.SECONDS).join();
        workspace.close();
    }
}
