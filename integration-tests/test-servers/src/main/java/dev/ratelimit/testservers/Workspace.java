package dev.ratelimit.testservers;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.util.FileSystemUtils;

/** A temporary directory and the processes that run in it. Neither outlives the JVM. */
public final class Workspace implements AutoCloseable {

    private static final Set<Workspace> open = ConcurrentHashMap.newKeySet();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> open.forEach(Workspace::close), "test-servers-exit"));
    }

    private final Path directory;
    private final List<Process> processes = new CopyOnWriteArrayList<>();

    public Workspace() {
        try {
            directory = Files.createTempDirectory("ratelimit-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        open.add(this);
    }

    public Path directory() {
        return directory;
    }

    void openToAllUsers() {
        try {
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Path write(String name, String content) {
        try {
            return Files.writeString(directory.resolve(name), content);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts a process whose output replaces {@link #output()}. */
    public Process start(List<String> command) {
        return start(new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(outputFile().toFile()));
    }

    /** Starts a process as the caller has set it up. */
    public Process start(ProcessBuilder builder) {
        try {
            Process process = builder.start();
            processes.add(process);
            return process;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a command to its end and returns what it printed; throws if it fails. */
    public String run(List<String> command) {
        if (start(command).onExit().join().exitValue() != 0) {
            throw new IllegalStateException(command + " failed:\n" + output());
        }
        return output();
    }

    /** What the latest process has printed. */
    public String output() {
        try {
            return Files.readString(outputFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Kills the processes and keeps the files. */
    public void killProcesses() {
        for (Process process : processes) {
            // A server may have been started by a script.
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().onExit().join();
        }
        processes.removeIf(process -> !process.isAlive());
    }

    @Override
    public void close() {
        killProcesses();
        FileSystemUtils.deleteRecursively(directory.toFile());
        open.remove(this);
    }

    private Path outputFile() {
        return directory.resolve("output.log");
    }
}
