package dev.ratelimit.aot;

import dev.ratelimit.config.PolicyProperties;
import dev.ratelimit.config.RateLimitProperties;
import dev.ratelimit.expression.ExpressionRoot;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.util.ClassUtils;

/** The resources, reflection and proxies of the limiter's own code. */
final class RateLimitRuntimeHints implements RuntimeHintsRegistrar {

    private static final String REPORT = "dev.ratelimit.actuate.Report";
    private static final String ACTUATOR = "org.springframework.boot.actuate.endpoint.OperationResponseBody";

    private static final List<String> RESOURCES = List.of(
            "dev/ratelimit/store/redis/*.lua",
            "dev/ratelimit/store/jdbc/*.sql",
            "dev/ratelimit/sync/*.lua",
            "dev/ratelimit/actuate/page/*");

    /** Expressions commonly call the first three, and the limiter calls the others by name. */
    private static final List<String> CALLED_BY_NAME = List.of(
            "java.lang.String",
            "jakarta.servlet.http.HttpServletRequest",
            "jakarta.servlet.ServletRequest",
            "java.lang.Thread",
            "kotlinx.coroutines.flow.Flow",
            "kotlinx.coroutines.flow.FlowKt",
            "org.springframework.boot.actuate.health.Health",
            "org.springframework.boot.actuate.health.Health$Builder");

    /** Login detection wraps the session, and redelivery a Kafka container's error handling. */
    private static final List<String> PROXIED = List.of(
            "jakarta.servlet.http.HttpSession",
            "org.springframework.web.server.WebSession",
            "org.springframework.kafka.listener.CommonErrorHandler",
            "org.springframework.kafka.listener.AfterRollbackProcessor");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        RESOURCES.forEach(hints.resources()::registerPattern);
        hints.reflection().registerType(ExpressionRoot.class, MemberCategory.INVOKE_PUBLIC_METHODS);
        CALLED_BY_NAME.forEach(
                type -> hints.reflection().registerTypeIfPresent(loader, type, MemberCategory.INVOKE_PUBLIC_METHODS));
        for (String type : PROXIED) {
            if (ClassUtils.isPresent(type, loader)) {
                Class<?> session = ClassUtils.resolveClassName(type, loader);
                hints.proxies().registerJdkProxy(AopProxyUtils.completeJdkProxyInterfaces(session));
                hints.reflection().registerType(session, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        }
        hints.reflection()
                .registerTypeIfPresent(
                        loader,
                        "org.springframework.amqp.ImmediateRequeueAmqpException",
                        MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS);
        registerProperties(hints);
        if (ClassUtils.isPresent(ACTUATOR, loader)) {
            // The endpoint's operations declare Object, so Actuator cannot find what they return.
            new BindingReflectionHintsRegistrar()
                    .registerReflectionHints(
                            hints.reflection(),
                            ClassUtils.resolveClassName(REPORT, loader).getDeclaredClasses());
        }
        hints.reflection()
                .registerTypeIfPresent(
                        loader,
                        "org.springframework.security.web.authentication.AbstractAuthenticationProcessingFilter",
                        MemberCategory.INVOKE_DECLARED_METHODS);
        hints.reflection()
                .registerTypeIfPresent(
                        loader,
                        "org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory",
                        type -> type.withField("configuration"));
        hints.reflection()
                .registerTypeIfPresent(
                        loader, "kotlinx.coroutines.channels.BufferOverflow", type -> type.withField("SUSPEND"));
    }

    /** They are bound by hand, so Boot does not know of them; the check for unknown names reads their components. */
    private static void registerProperties(RuntimeHints hints) {
        Class<?>[] roots = {RateLimitProperties.class, PolicyProperties.class};
        BindableRuntimeHintsRegistrar.forTypes(roots).registerHints(hints);
        new BindingReflectionHintsRegistrar().registerReflectionHints(hints.reflection(), roots);
    }
}
