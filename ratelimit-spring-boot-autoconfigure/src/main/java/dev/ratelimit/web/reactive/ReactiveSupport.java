package dev.ratelimit.web.reactive;

import dev.ratelimit.expression.Identities;
import dev.ratelimit.security.ReactiveSecurity;
import dev.ratelimit.web.ClientAddresses;
import dev.ratelimit.web.Failures;
import dev.ratelimit.web.WebSettings;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.web.server.ServerWebExchange;

/** What the reactive stack's entry points share. */
public final class ReactiveSupport {

    final WebSettings web;
    final Identities identities;
    final Workers workers;
    final Handlers handlers;
    final Cors cors;
    final Failures failures;

    /** Whether Spring Security's filters authenticate requests. */
    final boolean secured;

    /** Whether Spring Cloud Gateway passes requests on, to back ends that read a path in their own way. */
    final boolean proxies;

    private final ClientAddresses behindNetty;
    private final ApplicationContext context;

    /** Reactor Netty checks no proxy, even under the {@code native} strategy, so it needs addresses of its own. */
    public ReactiveSupport(
            WebSettings web,
            ClientAddresses behindNetty,
            Identities identities,
            Workers workers,
            ApplicationContext context) {
        this.web = web;
        this.context = context;
        this.behindNetty = behindNetty;
        this.identities = identities;
        this.workers = workers;
        this.handlers = new Handlers(context);
        this.cors = new Cors(context, handlers);
        this.failures = new Failures(web.responses(), context);
        this.secured = ReactiveSecurity.guards(context);
        this.proxies = context.containsBean("routePredicateHandlerMapping");
    }

    /** The context of Actuator's own port, if the request came there. It inherits our beans, and is never limited. */
    @Nullable
    ApplicationContext managementContext(ServerWebExchange exchange) {
        ApplicationContext serving = exchange.getApplicationContext();
        return serving != null && context.equals(serving.getParent()) ? serving : null;
    }

    ClientAddresses addresses(Arrival arrival) {
        return arrival.isOnNetty() ? behindNetty : web.addresses();
    }
}
