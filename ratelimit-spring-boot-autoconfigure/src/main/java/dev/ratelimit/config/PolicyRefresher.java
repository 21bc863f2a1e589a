package dev.ratelimit.config;

import dev.ratelimit.engine.EffectiveLimits;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.policy.PolicyDefinition;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.SmartApplicationListener;

/**
 * Follows Spring Cloud's refresh. It reads the configuration again, as start-up does, and puts the new limits into
 * force, all or none. Whom a policy applies to is fixed at start-up.
 */
final class PolicyRefresher implements SmartApplicationListener {

    static final String EVENT = "org.springframework.cloud.context.environment.EnvironmentChangeEvent";

    private static final Log log = LogFactory.getLog(PolicyRefresher.class);

    private final ConfiguredPolicies running;
    private final Engine engine;
    private final ConfigurableApplicationContext context;

    PolicyRefresher(ConfiguredPolicies running, Engine engine, ConfigurableApplicationContext context) {
        this.running = running;
        this.engine = engine;
        this.context = context;
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return type.getName().equals(EVENT);
    }

    @Override
    public synchronized void onApplicationEvent(ApplicationEvent event) {
        if (!running.settings().properties().enabled()) {
            return;
        }
        ConfiguredPolicies fresh = new ConfiguredPolicies(context.getBeanFactory(), context.getEnvironment());
        fresh.readBeans();
        Problems problems = fresh.settings().problems();
        if (running.settings().properties().gateway().enabled()) {
            new GatewayChecks(fresh.settings(), fresh.routes()).check(problems);
        }
        Set<String> names =
                new TreeSet<>(running.settings().properties().policies().keySet());
        fresh.registry().all().forEach(policy -> names.add(policy.name()));
        Map<Policy, EffectiveLimits> changes = new LinkedHashMap<>();
        for (String name : names) {
            Policy before = running.registry().find(name);
            Policy after = fresh.registry().find(name);
            if (before == null || after == null || !fixedParts(running, before).equals(fixedParts(fresh, after))) {
                problems.add(
                        "ratelimit.policies." + name,
                        null,
                        "Adding or removing a policy takes a restart. So does changing its paths, methods, expressions,"
                                + " on-missing-key, provider, provider-ttl, store, shards or kind of concurrency.");
            } else if (!before.definition().equals(after.definition())) {
                Optional.ofNullable(problems.read(
                                "ratelimit.policies." + name,
                                "under its overrides",
                                any -> before.state().limitsUnder(after.definition())))
                        .ifPresent(limits -> changes.put(before, limits));
            }
        }
        try {
            problems.throwIfAny();
        } catch (InvalidConfigurationException invalid) {
            log.error("The refresh changed no rate limit. " + invalid.getMessage());
            return;
        }
        if (!running.settings().properties().hasSameSettingsAs(fresh.settings().properties())) {
            log.warn(
                    "A rate limit setting outside ratelimit.policies has changed, which takes effect at the next restart.");
        }
        changes.forEach((policy, limits) -> policy.state().redefine(limits));
        if (!changes.isEmpty()) {
            engine.forgetLocalAnswers();
            log.info("The refresh changed these rate limit policies: "
                    + changes.keySet().stream().map(Policy::name).toList());
        }
    }

    private static List<Object> fixedParts(ConfiguredPolicies configured, Policy policy) {
        PolicyDefinition definition = policy.definition();
        List<List<Object>> routes = configured.routes().stream()
                .filter(route -> route.policy().equals(policy))
                .map(route -> List.<Object>of(route.paths(), route.excludePaths(), route.methods()))
                .toList();
        PolicyProperties written = configured.settings().properties().policies().get(policy.name());
        return List.of(
                routes,
                policy.expressions().toString(),
                definition.adaptive(),
                definition.hasConcurrency(),
                definition.distribution().shards(),
                definition.distribution().inDatabase(),
                written == null
                        ? ""
                        : Arrays.asList(written.provider(), written.providerTtl(), written.onMissingKey()));
    }
}
