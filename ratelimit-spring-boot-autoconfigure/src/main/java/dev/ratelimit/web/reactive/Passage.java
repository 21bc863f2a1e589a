package dev.ratelimit.web.reactive;

import dev.ratelimit.web.MatchedRules;
import dev.ratelimit.web.PasswordAttempts;
import dev.ratelimit.web.Probes;
import org.jspecify.annotations.Nullable;
import org.springframework.http.server.reactive.ServerHttpRequest;

/** How far the filters have got with one request. They run one after another, though not on one thread. */
final class Passage {

    final MatchedRules rules = new MatchedRules();

    /** The request as it was last matched. */
    @Nullable
    ServerHttpRequest matched;

    /** Set if the deferred rules have been charged on a guess. */
    volatile PasswordAttempts.@Nullable Attempt attempt;

    /** Set if it brings a password to an exempt path. */
    volatile Probes.@Nullable Probe probe;

    /** The security context that authentication put in the session for this very request. */
    volatile @Nullable Object savedContext;

    /** Whether it got past authentication. */
    volatile boolean through;

    /** Whether it has been answered, or its client has left. */
    volatile boolean over;
}
