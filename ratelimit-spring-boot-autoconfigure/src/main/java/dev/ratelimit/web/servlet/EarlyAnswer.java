package dev.ratelimit.web.servlet;

import dev.ratelimit.expression.Identity;
import dev.ratelimit.expression.Scope;
import dev.ratelimit.web.servlet.Passage.Stage;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;

/**
 * Charges the deferred rules when authentication answers a request itself, as with a 401 or a redirect to the login
 * page, and answers 429 in its place if they are spent. It steps in before the response is committed.
 */
final class EarlyAnswer extends HttpServletResponseWrapper {

    private final ServletExchange exchange;
    private final HttpServletResponse response;

    EarlyAnswer(ServletExchange exchange, HttpServletResponse response) {
        super(response);
        this.exchange = exchange;
        this.response = response;
    }

    /** Tells whether the answer may stand. */
    boolean admit() throws IOException {
        Passage passage = exchange.passage;
        if (passage.stage == Stage.AUTHENTICATING) {
            passage.stage = Stage.ANSWERED;
            Identity current = exchange.identity();
            Identity identity = current != null ? current : exchange.sessionIdentity();
            // Provisionally, so that a missing key is not a 400 in place of the 401 that explains it.
            boolean admitted = exchange.admit(
                    () -> exchange.ledger()
                            .admitProvisionally(
                                    passage.rules.deferred(), new Scope(exchange, () -> identity), claim -> false),
                    response);
            if (!admitted) {
                passage.stage = Stage.REFUSED;
                // What the answering filter goes on to set is then ignored.
                response.flushBuffer();
            }
        }
        return passage.stage != Stage.REFUSED;
    }

    /** A filter that merely wraps the response asks for its body too, but has set no status. */
    private boolean admitBody() throws IOException {
        return getStatus() < SC_MULTIPLE_CHOICES ? exchange.passage.stage != Stage.REFUSED : admit();
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        return admitBody() ? super.getOutputStream() : new DiscardedBody();
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        return admitBody() ? super.getWriter() : new PrintWriter(Writer.nullWriter());
    }

    @Override
    public void flushBuffer() throws IOException {
        if (admitBody()) {
            super.flushBuffer();
        }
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
