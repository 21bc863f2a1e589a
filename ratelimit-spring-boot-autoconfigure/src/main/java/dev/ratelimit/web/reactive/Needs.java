package dev.ratelimit.web.reactive;

import dev.ratelimit.expression.Expression;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.rule.InvalidRequestException;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.web.Route;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import reactor.core.publisher.Mono;

/** Which rules ask for facts that WebFlux gives only asynchronously, so that other requests do not pay for them. */
final class Needs {

    private final Set<Rule> handler;
    private final Set<Rule> form;

    Needs(List<Route> routes) {
        handler = using(routes, expression -> expression.uses("route") || expression.uses("pathVariable"));
        form = using(routes, expression -> expression.uses("param"));
    }

    private static Set<Rule> using(List<Route> routes, Predicate<Expression> test) {
        return routes.stream()
                .map(Route::rule)
                .filter(rule -> rule.expressions().values().stream().anyMatch(test))
                .collect(Collectors.toUnmodifiableSet());
    }

    /** Completes when the exchange knows what these rules will ask. */
    Mono<Void> fetch(List<Rule> rules, WebFluxExchange exchange) {
        Mono<Void> located = Collections.disjoint(handler, rules)
                ? Mono.empty()
                : exchange.locate().then();
        return Collections.disjoint(form, rules)
                ? located
                : located.then(exchange.readForm())
                        .then(Mono.fromRunnable(() -> rules.forEach(rule -> checkParameters(rule, exchange))));
    }

    /** With two values, a client could be counted by one and served by the other. */
    private static void checkParameters(Rule rule, WebFluxExchange exchange) {
        if (rule.policy().terms().policy().mode() == Mode.ENFORCE
                && rule.expressions().values().stream()
                        .flatMap(expression -> expression.parameters().stream())
                        .anyMatch(exchange::isAmbiguous)) {
            throw new InvalidRequestException(
                    rule.policy().name(), "The query and the form give one parameter different values.");
        }
    }
}
