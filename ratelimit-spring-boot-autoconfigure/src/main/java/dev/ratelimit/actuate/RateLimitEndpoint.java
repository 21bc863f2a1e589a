package dev.ratelimit.actuate;

import dev.ratelimit.config.Catalogue;
import dev.ratelimit.config.RateLimitProperties;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.override.NotStoredException;
import dev.ratelimit.override.Overrides;
import dev.ratelimit.override.Target;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.rule.Rules;
import dev.ratelimit.store.Backend;
import java.util.function.Function;
import java.util.function.Supplier;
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

    private final Rules rules;
    private final Activity activity;
    private final Callers callers;
    private final Reporter reporter;
    private final Administration administration;
    private final Report.Instance instance;
    private final boolean admin;

    public RateLimitEndpoint(
            RateLimitProperties properties,
            Catalogue catalogue,
            Engine engine,
            Backend store,
            Overrides overrides,
            String instanceName) {
        this.rules = catalogue.rules();
        this.activity = new Activity(rules);
        this.callers = new Callers(activity, properties.ipv6Prefix());
        this.reporter = new Reporter(catalogue, engine, store, overrides, activity, callers);
        this.administration = new Administration(overrides, engine);
        this.instance = new Report.Instance(instanceName, properties.region(), properties.enabled());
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
    public WebEndpointResponse<Object> policy(@Selector String policyInPath, Arguments arguments) {
        return answer(policyInPath, rule -> {
            arguments.allowOnly("key");
            return report(rule, caller(rule, arguments.text("key")));
        });
    }

    @WriteOperation
    public WebEndpointResponse<Object> change(@Selector String policyInPath, Arguments arguments) {
        if (!admin) {
            return readOnly();
        }
        return answer(policyInPath, rule -> {
            ChangeRequest request =
                    ChangeRequest.read(arguments, rule.policy().terms().policy());
            Sighting caller = caller(rule, request.key());
            administration.change(rule.policy(), caller, request, arguments.sender());
            if (caller != null) {
                callers.remember(caller);
            }
            return report(rule, caller);
        });
    }

    /** Needs no policy, since an override can outlive its own. */
    @DeleteOperation
    public WebEndpointResponse<Object> remove(@Selector String policyInPath, Arguments arguments) {
        if (!admin) {
            return readOnly();
        }
        return answer(() -> {
            arguments.allowOnly("key");
            Rule rule = rules.find(policyInPath);
            Sighting caller = caller(rule, arguments.text("key"));
            Target target = new Target(
                    rule == null
                            ? Arguments.printable(policyInPath)
                            : rule.policy().name(),
                    caller == null ? null : caller.key());
            return administration.remove(target, arguments.sender())
                    ? new WebEndpointResponse<>(WebEndpointResponse.STATUS_NO_CONTENT)
                    : failure(WebEndpointResponse.STATUS_NOT_FOUND, "There is no override for " + target + ".");
        });
    }

    private @Nullable Sighting caller(@Nullable Rule rule, @Nullable String key) {
        return key == null ? null : callers.named(rule, key);
    }

    private Report report(Rule rule, @Nullable Sighting caller) {
        return caller == null ? reporter.policy(rule) : reporter.usage(rule, caller);
    }

    private WebEndpointResponse<Object> answer(String policy, Function<Rule, Report> operation) {
        Rule rule = rules.find(policy);
        return rule == null
                ? failure(
                        WebEndpointResponse.STATUS_NOT_FOUND,
                        "There is no policy named '" + Arguments.printable(policy) + "'.")
                : answer(() -> ok(operation.apply(rule)));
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
        activity.close();
    }
}
