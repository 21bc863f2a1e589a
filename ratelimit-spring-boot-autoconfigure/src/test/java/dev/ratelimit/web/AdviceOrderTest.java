package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimitExceededException;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.messaging.handler.annotation.MessageExceptionHandler;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.ExceptionHandler;

class AdviceOrderTest {

    @Test
    void oursComesBeforeACatchAllAndAHandlerOfAnotherProtocol() {
        assertThat(orderBeside(CatchAll.class)).isEqualTo(Ordered.HIGHEST_PRECEDENCE);
    }

    @Test
    void oursStandsBackForAHandlerThatNamesTheException() {
        assertThat(orderBeside(Specific.class)).isEqualTo(Ordered.LOWEST_PRECEDENCE);
    }

    private static int orderBeside(Class<?> advice) {
        try (var context = new AnnotationConfigApplicationContext(advice)) {
            return AdviceOrder.of(AdviceOrderTest.class, MessageExceptionHandler.class, context);
        }
    }

    @ControllerAdvice
    static class CatchAll {

        @MessageExceptionHandler(Exception.class)
        void any() {}

        @ExceptionHandler(RateLimitExceededException.class)
        void overHttp() {}
    }

    @ControllerAdvice
    static class Specific {

        @MessageExceptionHandler(RateLimitExceededException.class)
        void refused() {}
    }
}
