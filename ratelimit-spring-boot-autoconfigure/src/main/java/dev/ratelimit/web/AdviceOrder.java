package dev.ratelimit.web;

import dev.ratelimit.RateLimitExceededException;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.bind.annotation.ControllerAdvice;

/** Where advice of ours stands among the application's, in a protocol that has exception handlers of its own. */
public final class AdviceOrder {

    private AdviceOrder() {}

    /** First, because a catch-all would hide the wait; but last if another's {@code handler} names our exception. */
    public static int of(Class<?> ours, Class<? extends Annotation> handler, ListableBeanFactory beans) {
        boolean rivalled = Stream.of(beans.getBeanNamesForAnnotation(ControllerAdvice.class))
                .flatMap(name -> Stream.ofNullable(beans.getType(name)))
                .filter(type -> !ours.isAssignableFrom(type))
                .flatMap(type -> Stream.of(ReflectionUtils.getUniqueDeclaredMethods(type)))
                .anyMatch(method -> namesOurException(method, handler));
        return rivalled ? Ordered.LOWEST_PRECEDENCE : Ordered.HIGHEST_PRECEDENCE;
    }

    private static boolean namesOurException(Method method, Class<? extends Annotation> handler) {
        MergedAnnotation<?> annotation = MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get(handler);
        return annotation.isPresent()
                && (List.of(method.getParameterTypes()).contains(RateLimitExceededException.class)
                        || List.of(annotation.getClassArray("value")).contains(RateLimitExceededException.class));
    }
}
