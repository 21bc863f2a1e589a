package dev.ratelimit.config;

import dev.ratelimit.expression.Purpose;
import dev.ratelimit.web.ClientAddresses;
import java.util.Arrays;
import java.util.Objects;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;

/**
 * Under {@code native} forwarding a server replaces the peer's address before any filter sees it. This finds
 * the set-ups in which a client could choose the replacement.
 */
public record NativeForwardingCheck(Settings settings, Catalogue catalogue, ApplicationContext context)
        implements ConfigurationCheck {

    private static final String STRATEGY = "server.forward-headers-strategy";
    private static final Pattern CREDULOUS_SERVER =
            Pattern.compile("(?i)(jetty|undertow)(Servlet|Reactive)WebServerFactory");

    @Override
    public void check(Problems problems) {
        // Reactor Netty keeps the real peer, and the reactive filter reads that.
        if (!settings.forwardStrategy().equals("native") || context.containsBean("nettyReactiveWebServerFactory")) {
            return;
        }
        boolean countsAddresses = catalogue.rules().all().stream()
                .anyMatch(rule -> !Objects.requireNonNull(rule.expressions().get(Purpose.KEY))
                        .is("global"));
        if (countsAddresses
                && Arrays.stream(context.getBeanDefinitionNames()).anyMatch(CREDULOUS_SERVER.asMatchPredicate())) {
            problems.add(
                    STRATEGY,
                    "native",
                    "That is also the default on a cloud platform. Jetty and Undertow then believe the left-most"
                            + " forwarded address, which the client chooses. Set it to framework.");
        }
        String header = settings.properties().forwardedHeader().strip();
        String tomcats = Binder.get(context.getEnvironment())
                .bind("server.tomcat.remoteip.remote-ip-header", String.class)
                .orElse(ClientAddresses.DEFAULT_HEADER);
        if (!header.equalsIgnoreCase(ClientAddresses.DEFAULT_HEADER)
                && !header.equalsIgnoreCase(tomcats)
                && settings.trustedProxies().includesPrivate()) {
            problems.add(
                    "ratelimit.forwarded-header",
                    header,
                    "Under native forwarding the server believes " + tomcats + " from a private proxy first. Set "
                            + STRATEGY + " to framework.");
        }
    }
}
