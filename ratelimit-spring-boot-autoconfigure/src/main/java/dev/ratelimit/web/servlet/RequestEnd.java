package dev.ratelimit.web.servlet;

import jakarta.servlet.AsyncEvent;
import jakarta.servlet.AsyncListener;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;

/** Finishes a request's ledger when its work really ends, which for an async request is long after the filter returns. */
final class RequestEnd implements AsyncListener {

    private final ServletExchange exchange;
    private final HttpServletResponse response;

    private volatile boolean failed;

    RequestEnd(ServletExchange exchange, HttpServletResponse response) {
        this.exchange = exchange;
        this.response = response;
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
        // A client that drops a stream has had its status.
        int status = failed && !response.isCommitted() ? 500 : response.getStatus();
        exchange.ledger().finish(status, exchange::isAuthenticated);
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
