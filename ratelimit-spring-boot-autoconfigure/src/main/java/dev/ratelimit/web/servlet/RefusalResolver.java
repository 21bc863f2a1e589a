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
record RefusalResolver(ServletLimiter limiter) implements HandlerExceptionResolver, Ordered {

    @Override
    public @Nullable ModelAndView resolveException(
            HttpServletRequest request, HttpServletResponse response, @Nullable Object handler, Exception failure) {
        Refusal refusal = limiter.exceptions.refusalFor(failure);
        if (refusal == null) {
            return null;
        }
        LimitedServletRequest limited = limiter.request(request, response);
        try {
            if (limiter.exceptions.applicationHandles(failure, handler)) {
                limited.beginRefusal(refusal);
                return null;
            }
            limited.refuse(refusal, response);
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
