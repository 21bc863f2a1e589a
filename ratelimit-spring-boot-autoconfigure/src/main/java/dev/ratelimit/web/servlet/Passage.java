package dev.ratelimit.web.servlet;

import dev.ratelimit.rule.Rule;
import java.util.List;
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

    /** The rules that have matched so far, which a later match must not charge again. */
    List<Rule> matched = List.of();

    /** The method and path that they matched. */
    String method = "";

    String uri = "";

    /** The rules that wait for authentication. */
    List<Rule> deferred = List.of();

    /** Set if they have been charged on a guess. */
    PasswordAttempts.@Nullable Attempt attempt;

    /** Whether it got past as a user, as far as anyone has asked. */
    boolean authenticated;
}
