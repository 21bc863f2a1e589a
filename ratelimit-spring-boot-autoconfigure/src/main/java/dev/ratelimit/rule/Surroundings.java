package dev.ratelimit.rule;

import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.Scope;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the request and the user of the calling thread.
 *
 * @param exchanges gives null outside a request
 * @param identities knows the user outside a request, where Spring Security does
 */
public record Surroundings(Supplier<@Nullable Exchange> exchanges, Supplier<@Nullable Identity> identities) {

    public @Nullable Exchange exchange() {
        return exchanges.get();
    }

    public Scope scope(@Nullable Exchange exchange, List<String> argumentNames, @Nullable Object[] arguments) {
        return new Scope(exchange, exchange == null ? identities : exchange::identity, argumentNames, arguments);
    }
}
