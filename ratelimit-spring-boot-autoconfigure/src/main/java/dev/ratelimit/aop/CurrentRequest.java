package dev.ratelimit.aop;

import dev.ratelimit.engine.Reservation;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.RequestFacts;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** An HTTP request in progress, as an annotated method sees it. */
public interface CurrentRequest extends RequestFacts {

    /** What the request has been charged. */
    Reservation reservation();

    /** Who is authenticated by now. */
    @Nullable
    Identity identity();

    /** Whether this is the controller method that answers the request. */
    boolean isHandledBy(Method method);

    /** Puts the reservation's figures on the response, if it is not too late. */
    void writeHeaders();
}
