package dev.ratelimit.config;

import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.actuate.endpoint.web.WebServerNamespace;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Where Actuator answers on the application's own port. Probes and scrapers must never be refused. */
public final class ExemptPaths {

    private static final String ENDPOINTS = "org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints";

    private ExemptPaths() {}

    public static List<String> of(ApplicationContext context) {
        return ClassUtils.isPresent(ENDPOINTS, context.getClassLoader()) ? Actuator.paths(context) : List.of();
    }

    /** A class of its own, so that it is loaded only with Actuator. */
    private static final class Actuator {
        static List<String> paths(ApplicationContext context) {
            Binder binder = Binder.get(context.getEnvironment());
            List<String> paths = new ArrayList<>();
            if (binder.bind("management.endpoint.health.probes.add-additional-paths", Boolean.class)
                    .orElse(false)) {
                paths.addAll(List.of("/livez", "/readyz"));
            }
            int port = binder.bind("server.port", Integer.class).orElse(8080);
            boolean samePort = binder.bind("management.server.port", Integer.class)
                    .map(own -> own == port && own != 0)
                    .orElse(true);
            context.getBeanProvider(PathMappedEndpoints.class).ifAvailable(endpoints -> {
                if (samePort) {
                    paths.addAll(endpoints.getAllPaths());
                }
                paths.addAll(endpoints.getAdditionalPaths(WebServerNamespace.SERVER, EndpointId.of("health")));
            });
            return paths.stream().filter(path -> path.length() > 1).toList();
        }
    }
}
