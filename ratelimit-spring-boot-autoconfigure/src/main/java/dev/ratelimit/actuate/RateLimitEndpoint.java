package dev.ratelimit.actuate;

import static dev.ratelimit.engine.RefusalDetails.printable;

import dev.ratelimit.config.ConfiguredPolicies;
import dev.ratelimit.config.RateLimitProperties;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.sync.NotStoredException;
import dev.ratelimit.sync.OverrideTarget;
import dev.ratelimit.sync.Poller;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;

/**
 * {@code /actuator/ratelimit}. Another site's form cannot change anything: Actuator takes only JSON for a POST, and the
 * {@code _method} that would turn a form into a DELETE is an unknown argument.
 */
@WebEndpoint(id = RateLimitEndpoint.ID)
public class RateLimitEndpoint implements AutoCloseable {

    static final String ID = "ratelimit";

    private final PolicyRegistry policies;

    private final KeyLookup keys;
    private final Fleet fleet;
    private final Reporter reporter;
    private final Administration administration;
    private final Report.Instance instance;
    private final boolean admin;

    RateLimitEndpoint(ConfiguredPolicies configured, Engine engine, Poller poller, String instanceName) {
        RateLimitProperties properties = configured.settings().properties();
        this.policies = configured.registry();
        ActivityTracker activity = new ActivityTracker(
                policies, engine.scheduler(), engine.keyStates().maxBytes() / 8);
        this.keys = new KeyLookup(activity, engine.keyStates(), properties.ipv6Prefix());
        policies.subscribe(keys::follow);
        this.instance = new Report.Instance(instanceName, properties.region(), properties.enabled());
        this.fleet = new Fleet(
                engine, poller, policies, activity, instance, properties.redis().pollInterval());
        this.reporter = new Reporter(configured, engine, poller.overrides(), activity, keys, fleet);
        this.administration = new Administration(poller, engine);
        this.admin = properties.admin().enabled();
    }

    @ReadOperation(produces = LivePage.HTML)
    public WebEndpointResponse<Object> page() {
        return LivePage.file("page.html");
    }

    @ReadOperation
    public WebEndpointResponse<Object> overview(Arguments arguments) {
        return answer(() -> {
            String file = arguments.text("file");
            return file != null ? LivePage.file(file) : ok(reporter.overview(instance, admin));
        });
    }

    @ReadOperation
    public WebEndpointResponse<Object> policy(@Selector String path, Arguments arguments) {
        return answer(path, policy -> {
            arguments.allowOnly("key");
            return report(policy, caller(policy, arguments.text("key")));
        });
    }

    @WriteOperation
    public WebEndpointResponse<Object> change(
            @Selector(match = Selector.Match.ALL_REMAINING) String[] path, Arguments arguments) {
        if (!admin) {
            return readOnly();
        }
        return answer(() -> answer(arguments.policyInPath(), policy -> {
            ChangeRequest request = ChangeRequest.read(arguments, policy);
            ClientKey caller = caller(policy, request.key());
            administration.change(policy, caller, request, arguments.sender());

            return report(policy, caller);
        }));
    }

    /** Needs no policy, since an override can outlive its own. */
    @DeleteOperation
    public WebEndpointResponse<Object> remove(
            @Selector(match = Selector.Match.ALL_REMAINING) String[] path, Arguments arguments) {
        if (!admin) {
            return readOnly();
        }
        return answer(() -> {
            arguments.allowOnly("key", "setting");
            String setting = arguments.read("setting", RateLimitEndpoint::setting);
            String name = arguments.policyInPath();
            Policy policy = policies.find(name);
            ClientKey caller = caller(policy, arguments.text("key"));
            OverrideTarget target = new OverrideTarget(
                    policy == null ? printable(name) : policy.name(), caller == null ? null : caller.digest());
            return administration.remove(target, policy, caller, setting, arguments.sender())
                    ? new WebEndpointResponse<>(WebEndpointResponse.STATUS_NO_CONTENT)
                    : failure(WebEndpointResponse.STATUS_NOT_FOUND, "There is no override for " + target + ".");
        });
    }

    private static String setting(String text) {
        return Stream.of("limit", "concurrency", "mode", "block", "ban")
                .filter(text.strip()::equalsIgnoreCase)
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("Use limit, concurrency, mode, block or ban."));
    }

    private @Nullable ClientKey caller(@Nullable Policy policy, @Nullable String key) {
        return key == null ? null : keys.named(policy, key);
    }

    private Report report(Policy policy, @Nullable ClientKey caller) {
        return caller == null ? reporter.policy(policy) : reporter.usage(policy, caller);
    }

    private WebEndpointResponse<Object> answer(String name, Function<Policy, Report> operation) {
        Policy policy = policies.find(name);
        return policy == null
                ? failure(WebEndpointResponse.STATUS_NOT_FOUND, "There is no policy named '" + printable(name) + "'.")
                : answer(() -> ok(operation.apply(policy)));
    }

    private static WebEndpointResponse<Object> answer(Supplier<WebEndpointResponse<Object>> operation) {
        try {
            return operation.get();
        } catch (IllegalArgumentException e) {
            return failure(WebEndpointResponse.STATUS_BAD_REQUEST, e.getMessage());
        } catch (NotStoredException e) {
            return failure(WebEndpointResponse.STATUS_SERVICE_UNAVAILABLE, e.getMessage());
        }
    }

    private static WebEndpointResponse<Object> ok(Report report) {
        return new WebEndpointResponse<>(report);
    }

    private static WebEndpointResponse<Object> readOnly() {
        return failure(403, "Changes are switched off on this instance. Set ratelimit.admin.enabled=true.");
    }

    private static WebEndpointResponse<Object> failure(int status, @Nullable String reason) {
        return new WebEndpointResponse<>(new Report.Failure(String.valueOf(reason)), status);
    }

    @Override
    public void close() {
        fleet.close();
    }
}
