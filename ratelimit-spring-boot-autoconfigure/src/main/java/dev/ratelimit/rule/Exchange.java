package dev.ratelimit.rule;

import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.RequestFacts;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** An HTTP request in progress, as entry points other than its filter see it. */
public interface Exchange extends RequestFacts {

    /** What the request has been charged. */
    Ledger ledger();

    /** Who is authenticated by now. */
    @Nullable
    Identity identity();

    /** Whether this is the controller method that answers it. */
    boolean isHandledBy(Method method);

    /** Puts the ledger's figures on the response, if it is not too late. */
    void announce();
}
