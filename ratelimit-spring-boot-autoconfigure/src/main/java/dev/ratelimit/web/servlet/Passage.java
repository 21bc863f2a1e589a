package dev.ratelimit.web.servlet;

import dev.ratelimit.rule.Rule;
import java.util.List;

/** How far the two filters have got with one request. */
final class Passage {

    /** The rules that have matched so far, which a later match must not charge again. */
    List<Rule> matched = List.of();

    /** The method and path that they matched. */
    String method = "";

    String uri = "";

    /** The rules that wait for authentication. */
    List<Rule> deferred = List.of();

    /** Whether they have been charged on a guess, as a possible password attempt. */
    boolean guessed;

    /** Whether the request got past authentication, or has been counted without doing so. */
    boolean decided;

    /** Whether it did get past. */
    boolean through;

    /** Whether it got past as a user, as far as anyone has asked. */
    boolean authenticated;

    /** Ends the count of its provisional charges. */
    Runnable onResolved = () -> {};
}
