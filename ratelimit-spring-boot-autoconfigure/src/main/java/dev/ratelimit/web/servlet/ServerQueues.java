package dev.ratelimit.web.servlet;

import dev.ratelimit.web.QueueProbe;
import jakarta.servlet.ServletContext;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.apache.catalina.Engine;
import org.apache.catalina.WebResourceRoot;

/** Finds the queue in which Tomcat or Jetty keeps a port's requests until a thread is free. */
final class ServerQueues {

    private final Map<Integer, Optional<QueueProbe>> byPort = new ConcurrentHashMap<>();

    /** In seconds; 0 on any other server. */
    double currentWait(HttpServletRequest request) {
        Optional<QueueProbe> probe = byPort.get(request.getLocalPort());
        if (probe == null) {
            probe = byPort.computeIfAbsent(
                    request.getLocalPort(),
                    port -> executor(request.getServletContext(), port).map(QueueProbe::new));
        }
        return probe.isPresent() ? probe.get().currentWait() : 0;
    }

    private static Optional<Executor> executor(ServletContext context, int port) {
        Object tomcats = context.getAttribute("org.apache.catalina.resources");
        return context.getAttribute("org.eclipse.jetty.server.Executor") instanceof Executor jettys
                ? Optional.of(jettys)
                : Optional.ofNullable(tomcats).flatMap(resources -> Tomcat.executor(resources, port));
    }

    /** A class of its own, so that it is loaded only with Tomcat. */
    private static final class Tomcat {

        static Optional<Executor> executor(Object resources, int port) {
            if (!(resources instanceof WebResourceRoot root
                    && root.getContext().getParent().getParent() instanceof Engine engine)) {
                return Optional.empty();
            }
            return Stream.of(engine.getService().findConnectors())
                    .filter(connector -> connector.getLocalPort() == port)
                    .findAny()
                    .map(connector -> connector.getProtocolHandler().getExecutor());
        }
    }
}
