package dev.ratelimit.web.stacks;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ratelimit.support.TestApp;
import org.springframework.boot.WebApplicationType;

/** A web stack, on its usual server. */
enum Stack {
    SERVLET,
    REACTIVE;

    private static final String TOMCAT = "org.springframework.boot.tomcat.autoconfigure.";

    TestApp.Builder application(Class<?>... sources) {
        // On other Boot lines each stack has a run of its own, with its own class path.
        assumeTrue(System.getProperty("stack", name()).equals(name()));
        TestApp.Builder builder = TestApp.of(sources).with("ratelimit.redis.timeout=10s");
        // With both servers on the class path, Boot would run WebFlux on Tomcat.
        return this == SERVLET
                ? builder.with("logging.level.org.apache.catalina=off")
                : builder.type(WebApplicationType.REACTIVE)
                        .with("spring.autoconfigure.exclude=" + TOMCAT
                                + "reactive.TomcatReactiveWebServerAutoConfiguration," + TOMCAT
                                + "actuate.web.server.TomcatReactiveManagementContextAutoConfiguration");
    }

    String basePathProperty() {
        return this == SERVLET ? "server.servlet.context-path" : "spring.webflux.base-path";
    }
}
