package dev.ratelimit.aop;

import dev.ratelimit.RateLimited;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.RepeatableContainers;
import org.springframework.util.ReflectionUtils;

/** Finds the annotations that govern a method. As elsewhere in Spring, the nearest declaration wins. */
public final class LimitAnnotations {

    private LimitAnnotations() {}

    /** Whether the method returns a publisher or suspends, so that no thread waits for its charge. */
    public static boolean chargesAtSubscription(Method method) {
        return ResultKind.of(method) != ResultKind.PLAIN;
    }

    public static boolean mayBeOn(Class<?> type) {
        return AnnotationUtils.isCandidateClass(type, RateLimited.class);
    }

    /** The method's own annotations or, for a public instance method or a request handler with none, its class's. */
    public static List<RateLimited> governing(Method method, Class<?> type) {
        List<RateLimited> own = nearest(method);
        if (!own.isEmpty() || Modifier.isPrivate(method.getModifiers()) || Modifier.isStatic(method.getModifiers())) {
            return own;
        }
        List<RateLimited> inherited = nearest(type);
        return inherited.isEmpty() || ReflectionUtils.isObjectMethod(method) || !isWork(method) ? List.of() : inherited;
    }

    /** Whether the type has an annotation that governs none of its {@code limited} methods. */
    public static boolean isIdleOn(Class<?> type, List<Method> limited) {
        return limited.stream().noneMatch(method -> nearest(method).isEmpty())
                && !nearest(type).isEmpty();
    }

    /** The type's methods that some annotation governs, in a fixed order. */
    public static List<Method> limitedMethods(Class<?> type) {
        Method[] methods;
        try {
            methods = ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS);
        } catch (IllegalStateException optionalDependencyMissing) {
            return List.of();
        }
        return Arrays.stream(methods)
                .filter(method -> !governing(method, type).isEmpty())
                .sorted(Comparator.comparing(Method::toString))
                .toList();
    }

    /** Spring calls some public methods around every request, or to answer a refusal; they are not the work. */
    private static boolean isWork(Method method) {
        MergedAnnotations annotations = MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
        String web = "org.springframework.web.bind.annotation.";
        String messaging = "org.springframework.messaging.";
        String graphQl = "org.springframework.graphql.data.method.annotation.";
        return annotations.isPresent(web + "RequestMapping")
                || annotations.isPresent(messaging + "handler.annotation.MessageMapping")
                || annotations.isPresent(messaging + "simp.annotation.SubscribeMapping")
                || annotations.isPresent(graphQl + "SchemaMapping")
                || annotations.isPresent(graphQl + "BatchMapping")
                || annotations.isPresent("org.springframework.web.service.annotation.HttpExchange")
                || (Modifier.isPublic(method.getModifiers())
                        && !annotations.isPresent(web + "ExceptionHandler")
                        && !annotations.isPresent(messaging + "handler.annotation.MessageExceptionHandler")
                        && !annotations.isPresent(graphQl + "GraphQlExceptionHandler")
                        && !annotations.isPresent(web + "InitBinder")
                        && !annotations.isPresent(web + "ModelAttribute"));
    }

    private static List<RateLimited> nearest(AnnotatedElement element) {
        List<MergedAnnotation<RateLimited>> found = MergedAnnotations.from(
                        element,
                        MergedAnnotations.SearchStrategy.TYPE_HIERARCHY,
                        RepeatableContainers.standardRepeatables())
                .stream(RateLimited.class)
                .toList();
        return found.stream()
                .filter(each -> each.getAggregateIndex() == found.get(0).getAggregateIndex())
                .map(MergedAnnotation::synthesize)
                .toList();
    }
}
