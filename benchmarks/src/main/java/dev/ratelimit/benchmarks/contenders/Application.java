package dev.ratelimit.benchmarks.contenders;

import dev.ratelimit.testservers.Workspace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;

/** Starts a Spring Boot application with Actuator. Each contender has its own, so none pays for another's filters. */
final class Application {

    private static final Workspace TOMCAT_FILES = new Workspace();

    private final Map<String, Object> properties = new HashMap<>();
    private final Map<String, Object> beans = new HashMap<>();

    private Application(Predicate<String> excluded) {
        List<String> exclusions = new ArrayList<>();
        for (String name : ImportCandidates.load(AutoConfiguration.class, null)) {
            // Timing every request would slow the bare application and so flatter every limiter.
            if (excluded.test(name)
                    || name.matches(".*\\.Web(Mvc|Flux)ObservationAutoConfiguration")
                    || name.endsWith(".TomcatReactiveWebServerAutoConfiguration")) {
                exclusions.add(name);
            }
        }
        properties.put("spring.autoconfigure.exclude", String.join(",", exclusions));
    }

    static Application withUs(Map<String, String> properties) {
        Application application = new Application(name -> false);
        application.properties.putAll(properties);
        return application;
    }

    static Application withoutUs() {
        return new Application(name -> name.startsWith("dev.ratelimit."));
    }

    Application bean(String name, Object bean) {
        beans.put(name, bean);
        return this;
    }

    ConfigurableApplicationContext start(Class<?>... components) {
        return run(WebApplicationType.NONE, components);
    }

    Server serve(Class<?> controller) {
        return serve(WebApplicationType.SERVLET, Api.PATH, controller);
    }

    Server serveOnWebFlux() {
        return serve(WebApplicationType.REACTIVE, Api.PATH, Api.Plain.class);
    }

    /** Is asked about the API's requests as Envoy asks, with their path after its own. */
    Server serveChecks() {
        properties.put("ratelimit.gateway.enabled", true);
        return serve(WebApplicationType.SERVLET, "/ratelimit/check" + Api.PATH);
    }

    private Server serve(WebApplicationType type, String path, Class<?>... controllers) {
        properties.putAll(Map.of(
                "server.address",
                "127.0.0.1",
                "server.port",
                0,
                "server.shutdown",
                "immediate",
                "server.tomcat.basedir",
                TOMCAT_FILES.directory().toString(),
                "server.tomcat.max-keep-alive-requests",
                -1,
                "server.tomcat.keep-alive-timeout",
                -1));
        return new Server(run(type, controllers), path);
    }

    private ConfigurableApplicationContext run(WebApplicationType type, Class<?>... components) {
        return new SpringApplicationBuilder(Root.class)
                .sources(components)
                .web(type)
                .properties(properties)
                .initializers(context -> beans.forEach(context.getBeanFactory()::registerSingleton))
                .bannerMode(Banner.Mode.OFF)
                .registerShutdownHook(false)
                .run();
    }

    @EnableAutoConfiguration
    static class Root {}
}
