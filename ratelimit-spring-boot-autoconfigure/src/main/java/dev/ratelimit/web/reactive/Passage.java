package dev.ratelimit.web.reactive;

import dev.ratelimit.web.MatchedRules;
import dev.ratelimit.web.PasswordAttempts;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.web.server.WebSession;

/** How far the filters have got with one request. They run one after another, though not on one thread. */
final class Passage {

    /** Where Spring Security keeps who is signed in. */
    private static final String SESSION_CONTEXT = "SPRING_SECURITY_CONTEXT";

    final MatchedRules rules = new MatchedRules();

    /** The request as it was last matched. */
    @Nullable
    ServerHttpRequest matched;

    /** Set if the deferred rules have been charged on a guess. */
    volatile PasswordAttempts.@Nullable Attempt attempt;

    /** Whether it got past authentication. */
    volatile boolean through;

    /** Whether it has been answered, or its client has left. */
    volatile boolean over;

    private volatile @Nullable WebSession session;
    private volatile @Nullable Object contextBefore;

    /** Call before authentication runs. */
    void watch(WebSession loaded) {
        session = loaded;
        contextBefore = sessionContext();
    }

    /** Who the session says is signed in, if it is being watched. */
    @Nullable
    Object sessionContext() {
        WebSession watched = session;
        return watched == null ? null : watched.getAttribute(SESSION_CONTEXT);
    }

    /** A failed login by someone who is signed in already leaves the old context, which must not pass for a success. */
    @Nullable
    Object newSessionContext() {
        Object now = sessionContext();
        return now == contextBefore ? null : now;
    }
}
