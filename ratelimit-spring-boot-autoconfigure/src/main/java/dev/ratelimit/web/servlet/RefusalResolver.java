package dev.ratelimit.web.servlet;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.method.ControllerAdviceBean;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.method.annotation.ExceptionHandlerMethodResolver;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/**
 * Answers for the annotation's exception, ahead of any catch-all {@code @ExceptionHandler}, which would make it a 500.
 * It stands aside if the handler that Spring would choose names {@link RateLimitExceededException}.
 */
public final class RefusalResolver implements HandlerExceptionResolver, Ordered {

    private static final ClassValue<ExceptionHandlerMethodResolver> HANDLERS = new ClassValue<>() {
        @Override
        protected ExceptionHandlerMethodResolver computeValue(Class<?> type) {
            return new ExceptionHandlerMethodResolver(type);
        }
    };

    private final ServletSupport support;
    private final SingletonSupplier<List<ControllerAdviceBean>> advice;

    public RefusalResolver(ServletSupport support, ApplicationContext context) {
        this.support = support;
        this.advice = SingletonSupplier.of(() -> ControllerAdviceBean.findAnnotatedBeans(context));
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        ServletExchange exchange = support.exchange(request, response);
        Refusal refusal = exchange.refusalFor(failure);
        if (refusal == null) {
            return null;
        }
        try {
            if (applicationHandles(failure, handler)) {
                exchange.beginRefusal(refusal);
                return null;
            }
            exchange.refuse(refusal, response);
        } catch (IOException clientGone) {
            // Nobody is left to tell.
        }
        return new ModelAndView();
    }

    private boolean applicationHandles(Exception failure, @Nullable Object handler) {
        Class<?> controller = handler instanceof HandlerMethod method ? method.getBeanType() : null;
        return Stream.concat(
                        Stream.ofNullable(controller),
                        advice.obtain().stream()
                                .filter(bean -> bean.isApplicableToBeanType(controller))
                                .flatMap(bean -> Stream.ofNullable(bean.getBeanType())))
                .flatMap(type -> Stream.ofNullable(HANDLERS.get(type).resolveMethod(failure)))
                .findFirst()
                .filter(RefusalResolver::namesOurException)
                .isPresent();
    }

    private static boolean namesOurException(Method handler) {
        ExceptionHandler annotation = AnnotatedElementUtils.findMergedAnnotation(handler, ExceptionHandler.class);
        return Arrays.asList(handler.getParameterTypes()).contains(RateLimitExceededException.class)
                || (annotation != null && Arrays.asList(annotation.value()).contains(RateLimitExceededException.class));
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 1;
    }
}
