package dev.ratelimit.aop;

import java.lang.reflect.Method;
import org.springframework.core.KotlinDetector;

/** How a method's result passes through advice. Spring presents a {@code suspend} method as a publisher. */
public enum ResultKind {
    /** It is ready, or under way, when the method returns. */
    PLAIN,
    MONO,
    FLUX,
    SUSPENDING,
    SUSPENDING_FLOW,
    /** A Kotlin {@code Flow} from a method that does not suspend, which Spring leaves as it is. */
    FLOW;

    public static ResultKind of(Method method) {
        String result = Signatures.result(method).getName();
        boolean flow = result.equals("kotlinx.coroutines.flow.Flow");
        if (KotlinDetector.isSuspendingFunction(method)) {
            return flow ? SUSPENDING_FLOW : SUSPENDING;
        }
        return switch (result) {
            case "reactor.core.publisher.Mono" -> MONO;
            case "reactor.core.publisher.Flux", "org.reactivestreams.Publisher" -> FLUX;
            default -> flow ? FLOW : PLAIN;
        };
    }

    public boolean isCoroutine() {
        return this == SUSPENDING || this == SUSPENDING_FLOW || this == FLOW;
    }
}
