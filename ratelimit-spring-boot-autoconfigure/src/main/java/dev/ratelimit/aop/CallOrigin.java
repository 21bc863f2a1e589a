package dev.ratelimit.aop;

import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.RequestFacts;
import dev.ratelimit.security.Identities;
import org.jspecify.annotations.Nullable;

/**
 * Who is calling, for work that runs apart from its request: a message, a GraphQL field or a coroutine. An adapter
 * binds it to the thread, or puts it in Reactor's context with this type as its key.
 *
 * @param request the request, or the handshake of the socket, that brought the work
 */
public record CallOrigin(
        @Nullable RequestFacts request, @Nullable Identity user) {

    /** The WebSocket session attribute that holds the origin of the session's handshake. */
    public static final String SESSION_ATTRIBUTE = CallOrigin.class.getName();

    private static final ThreadLocal<CallOrigin> BOUND = new ThreadLocal<>();

    /** Call it on the request's thread, which alone knows the user. */
    public static CallOrigin of(CurrentRequest request) {
        // The request remembers its address, for a call that comes when a servlet request is over.
        var unused = request.ip();
        return new CallOrigin(request, request.identity());
    }

    /** The calling thread's. */
    public static @Nullable CallOrigin bound() {
        return BOUND.get();
    }

    /** Makes it the calling thread's. Null leaves the thread with none. */
    public static void bind(@Nullable CallOrigin origin) {
        if (origin == null) {
            BOUND.remove();
        } else {
            BOUND.set(origin);
        }
    }

    /** The same request, with a user who has signed in since, if there is one. */
    public CallOrigin signedInAs(@Nullable Identity later) {
        return later == null ? this : new CallOrigin(request, later);
    }

    /** Its user, or else the calling thread's. */
    @Nullable
    Identity identity() {
        return user != null ? user : Identities.current();
    }
}
