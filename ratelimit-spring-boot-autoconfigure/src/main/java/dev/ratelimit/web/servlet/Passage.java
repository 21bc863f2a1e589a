package dev.ratelimit.web.servlet;

import dev.ratelimit.web.MatchedRules;
import dev.ratelimit.web.PasswordAttempts;
import dev.ratelimit.web.Probes;
import org.jspecify.annotations.Nullable;

/** How far the filters have got with one request. */
final class Passage {

    enum Stage {
        /** It has yet to get past authentication. */
        AUTHENTICATING,
        /** Authentication is answering it, and it has been counted. */
        ANSWERED,
        /** The same, but the answer has been replaced by a refusal. */
        REFUSED,
        /** It got past authentication. */
        THROUGH
    }

    Stage stage = Stage.AUTHENTICATING;

    final MatchedRules rules = new MatchedRules();

    /** The method and path that were last matched. */
    String method = "";

    String uri = "";

    /** Set if the deferred rules have been charged on a guess. */
    PasswordAttempts.@Nullable Attempt attempt;

    /** Set if it brings a password to an exempt path. */
    Probes.@Nullable Probe probe;

    /** The security context that authentication put in the session for this very request. */
    @Nullable
    Object savedContext;

    /** Whether it got past as a user, as far as anyone has asked. */
    boolean authenticated;
}
