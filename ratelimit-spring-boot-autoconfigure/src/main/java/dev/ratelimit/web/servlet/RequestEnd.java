package dev.ratelimit.web.servlet;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;

/** Finishes a request's ledger when its work really ends, which for an async request is long after the filter returns. */
final class RequestEnd implements AsyncListener {

    private final ServletExchange exchange;
    private final HttpServletResponse response;

    /** Who was signed in when the request came. */
    private @Nullable Object sessionBefore;

    private volatile boolean failed;

    RequestEnd(ServletExchange exchange, HttpServletResponse response) {
        this.exchange = exchange;
        this.response = response;
    }

    /** Call before authentication runs. */
    void watch() {
        if (exchange.ledger().awaitsEnd()) {
            sessionBefore = exchange.sessionContext();
        }
    }

    void dispatchEnded(HttpServletRequest request, boolean threw) {
        failed = threw;
        if (request.isAsyncStarted() && !threw) {
            request.getAsyncContext().addListener(this);
        } else {
            finish();
        }
    }

    private void finish() {
        exchange.ledger().finish(failed ? 500 : response.getStatus(), this::authenticated);
    }

    /** A failed login by someone who is signed in already leaves the old session, which must not pass for a success. */
    private boolean authenticated() {
        return exchange.passage.authenticated
                || (exchange.sessionContext() != sessionBefore && exchange.sessionIdentity() != null);
    }

    @Override
    public void onComplete(AsyncEvent event) {
        finish();
    }

    @Override
    public void onStartAsync(AsyncEvent event) {
        event.getAsyncContext().addListener(this);
    }

    @Override
    public void onError(AsyncEvent event) {
        failed = true;
    }

    @Override
    public void onTimeout(AsyncEvent event) {}
}
