package dev.ratelimit.config;

import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.store.StoreStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/** Stops the application if anything is wrong, before the server listens; otherwise logs what is in force. */
final class StartUpCheck implements SmartInitializingSingleton {

    private static final Log log = LogFactory.getLog(StartUpCheck.class);
    private static final int MOST_LISTED = 10;

    private final ConfiguredPolicies configured;
    private final Settings settings;
    private final Engine engine;
    private final ConfigurableApplicationContext context;

    StartUpCheck(ConfiguredPolicies configured, Engine engine, ConfigurableApplicationContext context) {
        this.configured = configured;
        this.settings = configured.settings();
        this.engine = engine;
        this.context = context;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (!settings.properties().enabled()) {
            log.info("Rate limiting is off, because ratelimit.enabled is false");
            return;
        }
        configured.readBeans();
        checks().forEach(check -> check.check(settings.problems()));
        settings.problems().throwIfAny();
        logPolicies();
    }

    private List<ConfigurationCheck> checks() {
        List<ConfigurationCheck> checks = new ArrayList<>(
                context.getBeanProvider(ConfigurationCheck.class).stream().toList());

        boolean servlet = isContext("org.springframework.web.context.WebApplicationContext");
        if (servlet
                || isContext("org.springframework.boot.web.context.reactive.ReactiveWebApplicationContext")
                || isContext("org.springframework.boot.web.reactive.context.ReactiveWebApplicationContext")) {
            checks.add(new NativeForwardingCheck(settings, configured.registry(), context));
            if (settings.properties().gateway().enabled()) {
                checks.add(new GatewayChecks(settings, configured.routes()));
            }
        }
        if (servlet
                && !ClassUtils.isPresent(
                        "org.springframework.web.servlet.DispatcherServlet", context.getClassLoader())) {
            checks.add(this::refuseRoutes);
        }
        checks.add(new HiddenFileCheck(settings, context.getClassLoader()));
        return checks;
    }

    private boolean isContext(String type) {
        ClassLoader loader = context.getClassLoader();
        return ClassUtils.isPresent(type, loader)
                && ClassUtils.resolveClassName(type, loader).isInstance(context);
    }

    /** A servlet application on another framework, such as Jersey, gets no filter. */
    private void refuseRoutes(Problems problems) {
        for (Route route : configured.routes()) {
            problems.add(
                    "ratelimit.policies." + route.policy().name() + ".paths",
                    String.join(",", route.paths()),
                    "The filter needs Spring MVC, so no request would be limited. Add spring-webmvc.");
        }
    }

    private void logPolicies() {
        log.info(
                engine.isShared()
                        ? whereShared()
                        : "Rate limits are kept in memory, so they are per instance. Set ratelimit.redis.url to share them.");
        List<Policy> policies = configured.registry().all();
        String listed = policies.stream()
                .limit(MOST_LISTED)
                .map(policy -> "\n  " + describe(policy))
                .collect(Collectors.joining());
        String more = policies.size() > MOST_LISTED ? "\n  and " + (policies.size() - MOST_LISTED) + " more" : "";
        log.info(policies.isEmpty() ? "No rate limit policies are declared" : "Rate limit policies:" + listed + more);
    }

    private String whereShared() {
        StoreStatus status = engine.storeStatus();
        return switch (status.type()) {
            case "redis" -> "Rate limits are shared through Redis at " + status.address();
            case "jdbc" -> "Rate limits are shared through the database at " + status.address();
            case "memory+jdbc" ->
                "Rate limits with store jdbc are shared through the database at " + status.address()
                        + ". The others are kept in memory, so they are per instance.";
            default -> "Rate limits are shared through Redis and the database at " + status.address();
        };
    }

    private String describe(Policy policy) {
        String limits = policy.definition().adaptive()
                ? PolicyDefinition.ADAPTIVE
                : policy.state().limits().ofPlan(null).limits().stream()
                        .map(Limit::toString)
                        .collect(Collectors.joining(", "));
        String paths = configured.routes().stream()
                .filter(route -> route.policy() == policy)
                .map(route -> " on "
                        + route.methods().stream().map(method -> method + " ").collect(Collectors.joining())
                        + String.join(", ", route.paths()))
                .findFirst()
                .orElse("");
        return policy.name() + ": " + limits + " per " + policy.keyExpression() + paths
                + (policy.mode() == Mode.ENFORCE ? "" : " (" + Spelling.of(policy.mode()) + ")");
    }
}
