package dev.ratelimit.web.servlet;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/**
 * Answers for the annotation's exception, ahead of any catch-all {@code @ExceptionHandler}, which would make it a 500.
 * It stands aside if the handler that Spring would choose names {@link RateLimitExceededException}.
 */
public final class RefusalResolver implements HandlerExceptionResolver, Ordered {

    private final ServletSupport support;

    public RefusalResolver(ServletSupport support) {
        this.support = support;
    }

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        Refusal refusal = support.failures.refusalFor(failure);
        if (refusal == null) {
            return null;
        }
        ServletExchange exchange = support.exchange(request, response);
        try {
            if (support.failures.applicationHandles(failure, handler)) {
                exchange.beginRefusal(refusal);
                return null;
            }
            exchange.refuse(refusal, response);
        } catch (IOException clientGone) {
            // Nobody is left to tell.
        }
        return new ModelAndView();
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE + 1;
    }
}
