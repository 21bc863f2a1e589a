package dev.ratelimit.web.gateway;

import dev.ratelimit.engine.Policy;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.key.Address;
import dev.ratelimit.web.HttpLimiter;
import dev.ratelimit.web.LimitedRequest;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;
import org.springframework.util.StringUtils;

/** The request that a proxy asks about. */
final class ProxiedRequest extends LimitedRequest {

    private final CheckRequest check;
    private final String method;
    private final RequestTarget target;
    private final GatewayRoutes routes;
    private final @Nullable String userHeader;
    private List<Policy> policies = List.of();

    ProxiedRequest(
            HttpLimiter limiter,
            CheckRequest check,
            String method,
            RequestTarget target,
            GatewayRoutes routes,
            @Nullable String userHeader) {
        super(limiter);
        this.check = check;
        this.method = method;
        this.target = target;
        this.routes = routes;
        this.userHeader = userHeader;
    }

    @Override
    protected String path() {
        return check.path();
    }

    @Override
    protected List<Policy> findPolicies(BooleanSupplier mayBeExempt) {
        policies = routes.match(method, target);
        return policies;
    }

    @Override
    protected @Nullable Address peer() {
        return check.peer();
    }

    @Override
    protected List<String> rawHeaders(String name) {
        return check.headers().apply(name);
    }

    @Override
    protected @Nullable Identity findIdentity() {
        String name = userHeader == null ? null : check.proxyHeader(userHeader);
        return StringUtils.hasText(name) ? new Identity(name, name, Map.of()) : null;
    }

    @Override
    public String method() {
        return method;
    }

    @Override
    public @Nullable String header(String name) {
        return CollectionUtils.firstElement(rawHeaders(name));
    }

    @Override
    public @Nullable String param(String name) {
        return target.param(name);
    }

    @Override
    public @Nullable String pathVariable(String name) {
        return routes.variable(name, policies, target);
    }

    @Override
    public Object request() {
        return this;
    }
}
