package dev.ratelimit.config;

import dev.ratelimit.engine.Terms;
import dev.ratelimit.expression.Purpose;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.store.Backend;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Stops the application if anything is wrong, before the server listens; otherwise says what is in force. */
public final class StartUp implements SmartInitializingSingleton {

    private static final Log log = LogFactory.getLog(StartUp.class);
    private static final int MOST_LISTED = 10;

    private final Settings settings;
    private final Catalogue catalogue;
    private final Backend store;
    private final ObjectProvider<ConfigurationCheck> checks;

    public StartUp(Settings settings, Catalogue catalogue, Backend store, ObjectProvider<ConfigurationCheck> checks) {
        this.settings = settings;
        this.catalogue = catalogue;
        this.store = store;
        this.checks = checks;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (!settings.properties().enabled()) {
            log.info("Rate limiting is off, because ratelimit.enabled is false");
            return;
        }
        catalogue.readBeans();
        checks.forEach(check -> check.check(settings.problems()));
        settings.problems().throwIfAny();

        log.info(
                store.shared()
                        ? "Rate limits are shared through Redis at "
                                + store.status().address()
                        : "Rate limits are kept in memory, so they are per instance. Set ratelimit.redis.url to share them.");
        List<Rule> rules = catalogue.rules().all();
        String listed = rules.stream()
                .limit(MOST_LISTED)
                .map(rule -> "\n  " + describe(rule))
                .collect(Collectors.joining());
        String more = rules.size() > MOST_LISTED ? "\n  and " + (rules.size() - MOST_LISTED) + " more" : "";
        log.info(rules.isEmpty() ? "No rate limit policies are declared" : "Rate limit policies:" + listed + more);
    }

    private String describe(Rule rule) {
        Terms terms = rule.policy().terms();
        String limits = terms.limits(null).stream().map(Limit::toString).collect(Collectors.joining(", "));
        String paths = catalogue.routes().stream()
                .filter(route -> route.rule() == rule)
                .map(route -> " on "
                        + route.methods().stream().map(method -> method + " ").collect(Collectors.joining())
                        + String.join(", ", route.paths()))
                .findFirst()
                .orElse("");
        Mode mode = terms.policy().mode();
        return rule.policy().name() + ": " + limits + " per "
                + rule.expressions().get(Purpose.KEY) + paths
                + (mode == Mode.ENFORCE ? "" : " (" + mode.name().toLowerCase(Locale.ROOT) + ")");
    }
}
