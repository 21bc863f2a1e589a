package dev.ratelimit.web.servlet;

import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.Scope;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;

/**
 * Charges the deferred rules when authentication answers a request itself, as with a 401 or a redirect to the login
 * page, and answers 429 in its place if they are spent. It steps in before the response is committed.
 */
final class EarlyAnswer extends HttpServletResponseWrapper {

    private final ServletExchange exchange;
    private final HttpServletResponse response;
    private boolean refused;

    EarlyAnswer(ServletExchange exchange, HttpServletResponse response) {
        super(response);
        this.exchange = exchange;
        this.response = response;
    }

    /** Tells whether the answer may stand. */
    boolean admit() throws IOException {
        Passage passage = exchange.passage;
        if (!passage.decided) {
            passage.decided = true;
            Identity current = exchange.identity();
            Identity identity = current != null ? current : exchange.sessionIdentity();
            // Provisionally, so that a missing key is not a 400 in place of the 401 that explains it.
            refused = !exchange.admit(
                    () -> exchange.ledger()
                            .admitProvisionally(passage.deferred, new Scope(exchange, () -> identity), claim -> false),
                    response);
        }
        return !refused;
    }

    @Override
    public void sendError(int status) throws IOException {
        if (admit()) {
            super.sendError(status);
        }
    }

    @Override
    public void sendError(int status, String message) throws IOException {
        if (admit()) {
            super.sendError(status, message);
        }
    }

    @Override
    public void sendRedirect(String location) throws IOException {
        if (admit()) {
            super.sendRedirect(location);
        }
    }
}
