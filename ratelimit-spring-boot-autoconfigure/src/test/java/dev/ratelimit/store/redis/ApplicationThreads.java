package dev.ratelimit.store.redis;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.LoggerFactory;
import org.springframework.boot.logging.LoggingSystem;

/** The threads of one application among several in this JVM, and what the store and its client log on them. */
final class ApplicationThreads extends ThreadGroup {

    private final List<String> lines = new CopyOnWriteArrayList<>();

    ApplicationThreads() {
        super("application");
    }

    /** Threads that the work starts belong here too. */
    <T> T run(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, task -> new Thread(this, task).start())
                .join();
    }

    /** Each begins with its level. */
    List<String> log() {
        return lines;
    }

    List<String> threads() {
        Thread[] threads = new Thread[1_000];
        enumerate(threads);
        return Arrays.stream(threads)
                .filter(Objects::nonNull)
                .map(Thread::getName)
                .toList();
    }

    /** Hands log lines to their homes. It keeps Boot away from logging, which each start would otherwise reset. */
    static final class Logging extends AppenderBase<ILoggingEvent> implements BeforeAllCallback, AfterAllCallback {

        private static Stream<Logger> timeouts() {
            return Stream.of("dev.ratelimit.store", "io.lettuce", "io.netty").map(Logging::logger);
        }

        private static Logger logger(String name) {
            return (Logger) LoggerFactory.getLogger(name);
        }

        @Override
        public void beforeAll(ExtensionContext context) {
            System.setProperty(LoggingSystem.SYSTEM_PROPERTY, LoggingSystem.NONE);
            logger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
            start();
            timeouts().forEach(logger -> {
                logger.setLevel(Level.INFO);
                logger.setAdditive(false);
                logger.addAppender(this);
            });
        }

        @Override
        protected void append(ILoggingEvent event) {
            if (Thread.currentThread().getThreadGroup() instanceof ApplicationThreads threads) {
                threads.lines.add(event.getLevel() + " " + event.getFormattedMessage());
            }
        }

        @Override
        public void afterAll(ExtensionContext context) {
            System.clearProperty(LoggingSystem.SYSTEM_PROPERTY);
            timeouts().forEach(logger -> {
                logger.setLevel(null);
                logger.setAdditive(true);
                logger.detachAppender(this);
            });
        }
    }
}
