package dev.ratelimit.web.gateway;

import dev.ratelimit.config.ConfigurationCheck;
import dev.ratelimit.config.Problems;
import java.util.List;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** Either of two settings makes Boot add Tomcat's {@code RemoteIpValve}, whatever the forwarding strategy is. */
record RemoteIpValveCheck(Environment environment) implements ConfigurationCheck {

    private static final List<String> SWITCHES =
            List.of("server.tomcat.remoteip.protocol-header", "server.tomcat.remoteip.remote-ip-header");

    @Override
    public void check(Problems problems) {
        for (String property : SWITCHES) {
            String value = Binder.get(environment).bind(property, String.class).orElse("");
            if (StringUtils.hasText(value)) {
                problems.add(
                        property,
                        value,
                        "It makes Tomcat hide the proxy's own address, by which a gateway knows who may ask. Remove it;"
                                + " ratelimit.trusted-proxies finds the client.");
            }
        }
    }
}
