package dev.ratelimit.config;

import dev.ratelimit.RateLimited;
import dev.ratelimit.aop.Fallback;
import dev.ratelimit.aop.LimitAnnotations;
import dev.ratelimit.aop.MethodLimits;
import dev.ratelimit.aop.ResultKind;
import dev.ratelimit.aop.Signatures;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionKind;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodClassKey;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Reads {@link RateLimited} as if its attributes were a policy's properties, so both are parsed and checked alike. */
final class AnnotationReader {

    private static final Set<String> BESIDE_A_NAME = Set.of("key", "when", "cost", "priority");

    private static final String COROUTINES_REACTOR = "kotlinx.coroutines.reactor.MonoKt";

    private final PolicyRegistry policies;
    private final ListableBeanFactory beans;
    private final ExpressionReader reader;
    private final Environment environment;
    private final Problems problems;
    private final Map<MethodClassKey, MethodLimits> byMethod = new HashMap<>();

    AnnotationReader(
            PolicyRegistry policies,
            ExpressionReader reader,
            ListableBeanFactory beans,
            Environment environment,
            Problems problems) {
        this.beans = beans;
        this.policies = policies;
        this.reader = reader;
        this.environment = environment;
        this.problems = problems;
    }

    synchronized MethodLimits limitsOf(Method called, Class<?> beanType) {
        Class<?> type = Proxy.isProxyClass(beanType) ? interfaceWith(called, beanType) : beanType;
        Method method = AopUtils.getMostSpecificMethod(called, type);
        return byMethod.computeIfAbsent(new MethodClassKey(method, type), key -> read(method, type));
    }

    /** A bean such as a repository is nothing but its interfaces. */
    private static Class<?> interfaceWith(Method method, Class<?> proxy) {
        return Arrays.stream(proxy.getInterfaces())
                .filter(each -> ClassUtils.hasMethod(each, method.getName(), method.getParameterTypes()))
                .findFirst()
                .orElse(proxy);
    }

    private MethodLimits read(Method method, Class<?> type) {
        String site = "@RateLimited on " + type.getSimpleName() + "." + method.getName();
        checkInterceptable(method, site);
        String[] names = parameterNames(method);
        int count = Signatures.parameters(method).size();
        List<String> parameters =
                names != null ? Arrays.stream(names).limit(count).toList() : Collections.nCopies(count, "");
        String advice = parameters.isEmpty()
                ? "The method has none."
                : names != null
                        ? "Use #" + String.join(", #", parameters) + "."
                        : "Compile with -parameters, or use #p0.";

        List<EntryPoint> entryPoints = EntryPoint.of(method, type, beans);
        entryPoints.forEach(entry -> entry.checkResult(method, site, problems));
        List<Policy> found = new ArrayList<>();
        Map<String, Fallback> fallbacks = new HashMap<>();
        int inline = 0;
        for (RateLimited annotation : LimitAnnotations.governing(method, type)) {
            Map<String, String> attributes = attributes(annotation, site);
            String named = attributes.remove("value");
            String fallbackName = attributes.remove("fallback");
            String name = named != null ? named : inlineName(method, type, ++inline);
            Declaration declared = declare(name, attributes, site);
            Policy policy = named != null ? namedPolicy(declared, attributes, site) : reader.policy(declared);
            Fallback fallback = declared.read("fallback", fallbackName, each -> Fallback.find(each, method, type));
            if (policy != null) {
                if (named == null) {
                    policies.add(policy);
                }
                ExpressionReader.checkVariables(declared, policy, parameters, advice);
                MemberCheck.check(declared, policy, parameters, method.getParameterTypes());
                for (EntryPoint entry : entryPoints) {
                    entry.check(policy, fallbackName != null, declared);
                }
                UnattendedMethods.checkErrorHandler(method, policy, fallbackName != null, declared);
                found.add(fallback == null ? UnattendedMethods.waiting(policy, method) : policy);
                if (fallback != null) {
                    fallbacks.put(policy.name(), fallback);
                }
            }
        }
        return new MethodLimits(
                method, List.copyOf(found), parameters, fallbacks, UnattendedMethods.listenerKind(method));
    }

    private void checkInterceptable(Method method, String site) {
        int barring = method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
        if (barring != 0) {
            String kind = Modifier.toString(barring);
            String fix = barring == Modifier.FINAL && KotlinDetector.isKotlinType(method.getDeclaringClass())
                    ? "Make it open, or use the kotlin-spring compiler plugin."
                    : "Remove '" + kind + "'.";
            problems.add(
                    site, null, "Spring cannot intercept a " + kind + " method, so it would not be limited. " + fix);
        }
        if (ResultKind.of(method).isCoroutine() && !ClassUtils.isPresent(COROUTINES_REACTOR, null)) {
            problems.add(
                    site,
                    null,
                    "Spring cannot tell when a coroutine's work ends without kotlinx-coroutines-reactor. Add it.");
        }
    }

    /** The names where the annotation is written, which may be an interface whose implementation renames them. */
    private static String @Nullable [] parameterNames(Method method) {
        Object annotated = MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get(RateLimited.class)
                .getSource();
        ParameterNameDiscoverer discoverer = new DefaultParameterNameDiscoverer();
        String[] names = annotated instanceof Method declaration ? discoverer.getParameterNames(declaration) : null;
        return names != null ? names : discoverer.getParameterNames(method);
    }

    /** The attributes that are set, by their names as properties. */
    private Map<String, String> attributes(RateLimited annotation, String site) {
        Map<String, String> attributes = new TreeMap<>();
        BiConsumer<String, String> put = (name, text) -> {
            String value = problems.read(site + ", " + name, text, this::resolve);
            if (StringUtils.hasText(value)) {
                attributes.put(name, value.strip());
            }
        };
        AnnotationUtils.getAnnotationAttributes(annotation).forEach((name, value) -> {
            if (value instanceof String text) {
                put.accept(DataObjectPropertyName.toDashedForm(name), text);
            }
        });
        for (String plan : annotation.plans()) {
            String[] parts = plan.split("[:=]", 2);
            if (parts.length == 2) {
                put.accept("plans[" + parts[0].strip() + "]", parts[1]);
            } else {
                problems.add(site + ", plans", plan, "It is not name: limits. Write it as in \"pro: 100/s\".");
            }
        }
        return attributes;
    }

    private String resolve(String text) {
        try {
            return environment.resolveRequiredPlaceholders(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "A placeholder has no value. Define its property, or give it a default.", e);
        }
    }

    private Declaration declare(String name, Map<String, String> attributes, String site) {
        UnaryOperator<String> place = property -> site + ", " + property;
        Binder binder = new Binder(new MapConfigurationPropertySource(attributes));
        return new Declaration(
                name, new StrictBinding(problems, place).bind(binder, "", PolicyProperties.class), place, problems);
    }

    private @Nullable Policy namedPolicy(Declaration declared, Map<String, String> attributes, String site) {
        attributes.forEach((property, value) -> declared.refuseIf(
                !BESIDE_A_NAME.contains(property),
                property,
                value,
                "The named policy decides this. Set it under ratelimit.policies." + declared.name()
                        + ", or drop the name."));
        Policy policy = problems.read(site, declared.name(), policies::get);
        Map<ExpressionKind, Expression> replacements = reader.expressions(declared);
        return policy == null || replacements.isEmpty() ? policy : policy.with(replacements);
    }

    /** An inline policy's name must be the same on every instance, since it names the usage in Redis. */
    private String inlineName(Method method, Class<?> type, int ordinal) {
        boolean overloaded = LimitAnnotations.limitedMethods(type).stream()
                .anyMatch(other -> other.getName().equals(method.getName())
                        && !Arrays.equals(other.getParameterTypes(), method.getParameterTypes()));
        String signature = overloaded
                ? Arrays.stream(method.getParameterTypes())
                        .map(each -> "-" + each.getSimpleName())
                        .collect(Collectors.joining())
                : "";
        String member = "." + method.getName() + signature + (ordinal > 1 ? "." + ordinal : "");
        String name = plain(type.getSimpleName() + member);
        for (int attempt = 1; policies.find(name) != null; attempt++) {
            name = plain(type.getName() + member + (attempt > 1 ? "-" + attempt : ""));
        }
        return name;
    }

    private static String plain(String name) {
        return name.replaceAll("[^A-Za-z0-9._-]", "_");
    }
}
