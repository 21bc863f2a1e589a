package dev.ratelimit.web.gateway;

import dev.ratelimit.address.Address;
import dev.ratelimit.expression.RequestFacts;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.web.Preflight;
import dev.ratelimit.web.WebSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;

/** The request that a proxy asks about, as expressions see it. */
final class OriginalRequest implements RequestFacts {

    private final Check check;
    private final String method;
    private final Target target;
    private final GatewayRoutes routes;
    private final String apiKeyHeader;
    private final @Nullable Address address;
    private final String ip;
    private final List<Rule> rules;

    OriginalRequest(Check check, String method, Target target, GatewayRoutes routes, WebSettings web) {
        this.check = check;
        this.method = method;
        this.target = target;
        this.routes = routes;
        this.apiKeyHeader = web.apiKeyHeader();
        this.address = web.addresses().resolve(check.peer(), check.headers());
        this.ip = web.addresses().counted(address);
        this.rules = Preflight.is(this) ? List.of() : routes.match(method, target);
    }

    /** The rules that apply to it. */
    List<Rule> rules() {
        return rules;
    }

    @Override
    public @Nullable Address address() {
        return address;
    }

    @Override
    public String ip() {
        return ip;
    }

    @Override
    public String method() {
        return method;
    }

    @Override
    public String route() {
        return WebSettings.NO_ROUTE;
    }

    @Override
    public @Nullable String apiKey() {
        return header(apiKeyHeader);
    }

    @Override
    public @Nullable String header(String name) {
        return CollectionUtils.firstElement(check.headers().apply(name));
    }

    @Override
    public @Nullable String param(String name) {
        return target.param(name);
    }

    @Override
    public @Nullable String pathVariable(String name) {
        return routes.variable(name, rules, target);
    }

    @Override
    public Object request() {
        return this;
    }
}
