package dev.ratelimit.config;

import dev.ratelimit.aop.LimitAnnotations;
import dev.ratelimit.aop.MethodLimits;
import dev.ratelimit.aop.MethodLimitsSource;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.PolicyRegistry;
import dev.ratelimit.expression.Expression;
import dev.ratelimit.expression.ExpressionKind;
import dev.ratelimit.policy.Names;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** The application's policies and routes, from its properties and from the annotations on its beans. */
public final class ConfiguredPolicies implements MethodLimitsSource {

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,99}");

    private final Settings settings;
    private final ConfigurableListableBeanFactory beans;
    private final Problems problems;
    private final PolicyRegistry registry = new PolicyRegistry();
    private final List<Route> routes = new ArrayList<>();
    private final AnnotationReader annotations;

    /** A method whose annotation is wrong must fail every call, or it would run unlimited. */
    private final Set<MethodLimits> faulty = Collections.newSetFromMap(new IdentityHashMap<>());

    public ConfiguredPolicies(ConfigurableListableBeanFactory beans, Environment environment) {
        this.settings = new Settings(environment);
        this.beans = beans;
        this.problems = settings.problems();
        ExpressionReader reader = new ExpressionReader(beans, settings.properties());
        this.annotations = new AnnotationReader(registry, reader, beans, environment, problems);
        if (settings.properties().enabled()) {
            distinct(settings.properties().policies()).forEach((name, properties) -> read(name, properties, reader));
        }
    }

    /**
     * An environment variable spells {@code per-ip} as {@code perip}, and the binder then makes the policy under both.
     */
    private static Map<String, PolicyProperties> distinct(Map<String, PolicyProperties> policies) {
        Map<String, String> spellings = new LinkedHashMap<>();
        policies.keySet()
                .forEach(name -> spellings.merge(
                        Names.uniform(name),
                        name,
                        (first, other) -> first.equals(Names.uniform(name)) ? other : first));
        Map<String, PolicyProperties> distinct = new LinkedHashMap<>();
        spellings.values().forEach(name -> distinct.put(name, policies.get(name)));
        return distinct;
    }

    private void read(String name, PolicyProperties properties, ExpressionReader reader) {
        String prefix = "ratelimit.policies." + name;
        if (!NAME.matcher(name).matches()) {
            problems.add(
                    prefix,
                    null,
                    "A policy's name is up to 100 letters, digits, dashes, underscores and dots. Rename it.");
        }
        Declaration declared = new Declaration(name, properties, property -> prefix + "." + property, problems);
        Policy policy = reader.policy(declared);
        registry.add(policy);
        Route route = RouteReader.read(declared, policy);
        if (route != null) {
            ExpressionReader.checkVariables(
                    declared, policy, List.of(), "A policy with paths is applied before any method is called.");
            Expression cost = policy.expressions().get(ExpressionKind.COST);
            declared.refuseIf(
                    cost != null && (cost.uses("inputTokens") || cost.uses("outputTokens")),
                    "cost",
                    cost,
                    "A request has no tokens, so it would be free. Remove paths, and name the policy in ChatRateLimiter.advisor.");
            routes.add(route);
        }
    }

    public Settings settings() {
        return settings;
    }

    public PolicyRegistry registry() {
        return registry;
    }

    /** Whether any policy in the properties may have a monthly or yearly limit. */
    boolean mayCountMonths() {
        return registry.all().stream()
                .anyMatch(policy -> policy.state().provider() != null
                        || Stream.concat(
                                        Stream.of(policy.definition().own()),
                                        policy.definition().plans().values().stream())
                                .flatMap(allowance -> allowance.rates().stream())
                                .anyMatch(rate -> rate.period().calendar()));
    }

    public List<Route> routes() {
        return Collections.unmodifiableList(routes);
    }

    /** For a bean that is called before start-up has checked it, or whose class is known only once it is made. */
    @Override
    public synchronized MethodLimits of(Method method, Class<?> type) {
        int before = problems.count();
        MethodLimits limits = annotations.limitsOf(method, type);
        if (problems.count() > before) {
            faulty.add(limits);
        }
        if (faulty.contains(limits)) {
            problems.throwIfAny();
        }
        return limits;
    }

    /** Reads the annotations of every bean, in an order that is the same on every instance. */
    void readBeans() {
        Map<Class<?>, String> types = new TreeMap<>(Comparator.comparing(Class::getName));
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.getBeanDefinition(name).isAbstract()
                    ? null
                    : AutoProxyUtils.determineTargetClass(beans, name);
            if (type != null && LimitAnnotations.mayBeOn(type)) {
                types.put(ClassUtils.getUserClass(type), name);
            }
        }
        types.forEach(this::readBean);
    }

    private void readBean(Class<?> type, String name) {
        List<Method> limited = LimitAnnotations.limitedMethods(type);
        limited.forEach(method -> annotations.limitsOf(method, type));
        if (LimitAnnotations.isIdleOn(type, limited)) {
            problems.add(
                    "@RateLimited on " + type.getSimpleName(),
                    null,
                    "It covers no method: only public ones and request handlers that have none of their own."
                            + " Move it to the methods to limit.");
        }
        Object bean = limited.isEmpty() ? null : beans.getSingleton(name);
        boolean interceptable = limited.stream()
                .noneMatch(method ->
                        Modifier.isPrivate(method.getModifiers()) || Modifier.isStatic(method.getModifiers()));
        if (bean != null && interceptable && !(bean instanceof FactoryBean<?>) && !AopUtils.isAopProxy(bean)) {
            problems.add(
                    "@RateLimited on " + type.getSimpleName(),
                    null,
                    "The bean '" + name + "' was made before Spring could proxy it, so it would not be limited."
                            + " Inject it lazily into the post-processor that needs it.");
        }
    }
}
