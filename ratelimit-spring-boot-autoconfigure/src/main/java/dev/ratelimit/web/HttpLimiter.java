package dev.ratelimit.web;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.ratelimit.Refusal;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.engine.InvalidRequestException;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.PolicyCharge;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.web.LimitedRequest.Progress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Applies the policies that match a request's path, on every web stack. An adapter tells it how far the request has
 * got, and sends the refusal if it returns one.
 *
 * <p>Before authentication it charges the policies that need no identity, so that floods are refused cheaply and failed
 * logins count. The others are charged after it; or, if authentication answers the request itself, to whoever the
 * request appeared to be. Without Spring Security all are charged in one of those stages, in one call to the store.
 */
public final class HttpLimiter {

    /** Where an adapter asks. */
    public enum Stage {
        BEFORE_AUTHENTICATION,
        /**
         * Straight afterwards, if it {@link #awaitsIdentity}. Telling a password from none can cost a session's
         * look-up.
         */
        BEFORE_PASSWORD_CHECK,
        /** It also sees where a filter or a forward has sent the request, and so may come more than once. */
        AFTER_AUTHENTICATION,
        /** Authentication is about to answer the request itself, as with a 401 or a redirect to the login page. */
        AUTHENTICATION_REFUSED
    }

    private final Engine engine;
    private final ClientAddresses addresses;
    private final Responses responses;
    private final String apiKeyHeader;
    private final Supplier<AuthenticationMode> authentication;
    private final PasswordAttempts passwords = new PasswordAttempts();
    private final ActuatorLogins actuatorLogins = new ActuatorLogins(passwords);

    /** The mode is a supplier because it depends on the application's other filters, which are made later. */
    public HttpLimiter(
            Engine engine,
            ClientAddresses addresses,
            Responses responses,
            String apiKeyHeader,
            Supplier<AuthenticationMode> authentication) {
        this.engine = engine;
        this.addresses = addresses;
        this.responses = responses;
        this.apiKeyHeader = apiKeyHeader;
        this.authentication = authentication;
    }

    /** Charges what is due at this stage, and blocks meanwhile. Null if the request may go on. */
    public @Nullable Refusal admit(LimitedRequest request, Stage stage) {
        try {
            List<PolicyCharge> charges = prepare(request, stage);
            return charges == null
                    ? null
                    : conclude(request, request.reservation().acquire(charges, request.contested()));
        } catch (InvalidRequestException invalid) {
            return refuse(request, responses.refusal(invalid));
        }
    }

    /**
     * Evaluates the expressions on the calling thread, and completes on any. The result is a supplier because a refusal
     * runs the application's customizers, which the adapter does on a thread of its own.
     */
    public CompletableFuture<Supplier<@Nullable Refusal>> admitAsync(LimitedRequest request, Stage stage) {
        try {
            List<PolicyCharge> charges = prepare(request, stage);
            if (charges == null) {
                return completedFuture(() -> null);
            }
            request.deciding = charges;
            return request.reservation()
                    .acquireAsync(charges, request.contested())
                    .thenApply(decision -> {
                        request.deciding = List.of();
                        return () -> conclude(request, decision);
                    });
        } catch (InvalidRequestException invalid) {
            return completedFuture(() -> refuse(request, responses.refusal(invalid)));
        }
    }

    /** Adds the policies of the request's present path to those that are due, and returns all that are due. */
    public List<Policy> match(LimitedRequest request) {
        if (engine.enabled() && request.hasMoved() && !request.isPreflight()) {
            request.addPolicies(request.findPolicies(() -> mayBeExempt(request)));
        }
        return request.due;
    }

    private boolean mayBeExempt(LimitedRequest request) {
        ActuatorLogins.Login login = actuatorLogins.begin(request);
        request.actuatorLogin = login;
        return login == null || login.isExempt();
    }

    /** Null if no policy is due at this stage. No charges at all would give back those that were made on a guess. */
    private @Nullable List<PolicyCharge> prepare(LimitedRequest request, Stage stage) {
        match(request);
        return switch (stage) {
            case BEFORE_AUTHENTICATION ->
                mode() == AuthenticationMode.NONE ? afterAuthentication(request) : beforeAuthentication(request);
            case BEFORE_PASSWORD_CHECK -> mayCarryPassword(request) ? beforePasswordCheck(request) : null;
            case AFTER_AUTHENTICATION ->
                isForwardedAnswer(request) ? forwardedAnswer(request) : afterAuthentication(request);
            case AUTHENTICATION_REFUSED -> awaitsAnswer(request) ? authenticationRefused(request) : null;
        };
    }

    private List<PolicyCharge> beforeAuthentication(LimitedRequest request) {
        List<Policy> early = request.due;
        if (waitsForIdentity(early)) {
            Predicate<Policy> isEarly = policy -> !policy.mayNeedIdentity()
                    && (isSecured() || policy.definition().adaptive());
            early = early.stream().filter(isEarly).toList();
            request.due = early.isEmpty()
                    ? request.due
                    : request.due.stream().filter(isEarly.negate()).toList();
        } else {
            request.due = List.of();
        }
        return request.reservation().prepare(early, List.of(), new ExpressionRoot(request, () -> null));
    }

    private List<PolicyCharge> beforePasswordCheck(LimitedRequest request) {
        PasswordAttempts.Attempt attempt = passwords.begin(request, request.sessionIdentity());
        request.attempt = attempt;
        ExpressionRoot root = new ExpressionRoot(request, attempt::guess);
        // Without Spring Security the header may be no password at all, and the address's charge can then stand.
        return attempt.borrowsAddress() && isSecured()
                ? request.reservation().prepareUnknownPassword(request.due, root)
                : request.reservation().prepare(List.of(), request.due, root);
    }

    private @Nullable List<PolicyCharge> afterAuthentication(LimitedRequest request) {
        boolean first = request.progress != Progress.PASSED;
        if (!first && request.isForward()) {
            // A handler may have done its work, whatever becomes of the page.
            request.reservation().confirm();
        }
        request.progress = Progress.PASSED;
        Identity identity = needsUser(request) ? request.identity() : null;
        if (first) {
            request.authenticationEnded(true, identity);
        }
        List<Policy> policies = request.due;
        request.due = List.of();
        return policies.isEmpty()
                ? null
                : request.reservation().prepare(policies, List.of(), new ExpressionRoot(request, () -> identity));
    }

    /** Whether Spring Security is answering by a forward, as to a login page. */
    private boolean isForwardedAnswer(LimitedRequest request) {
        return request.progress != Progress.PASSED && request.isForward() && isSecured() && request.identity() == null;
    }

    private List<PolicyCharge> forwardedAnswer(LimitedRequest request) {
        // A password may have been checked, whatever becomes of the page.
        request.reservation().confirm();
        return authenticationRefused(request);
    }

    /** The charges are provisional, so that a missing key is not a 400 in place of the 401 that explains it. */
    private List<PolicyCharge> authenticationRefused(LimitedRequest request) {
        request.progress = Progress.ANSWERED;
        PasswordAttempts.Attempt attempt = request.attempt;
        Identity found = attempt != null ? attempt.guess() : request.identity();
        Identity identity = found != null || attempt != null ? found : request.sessionIdentity();
        return request.reservation().prepare(List.of(), request.due, new ExpressionRoot(request, () -> identity));
    }

    private @Nullable Refusal conclude(LimitedRequest request, Reservation decision) {
        if (!decision.allowed()) {
            request.traceRefusal(decision);
            return refuse(request, responses.refusal(decision));
        }
        PasswordAttempts.Attempt attempt = request.attempt;
        if (attempt != null) {
            attempt.charged();
        }
        if (request.progress == Progress.ANSWERED) {
            request.reservation().confirm();
        }
        return null;
    }

    private static Refusal refuse(LimitedRequest request, Refusal refusal) {
        request.refused();
        request.reservation().undo();
        return refusal;
    }

    /** Whether the user must be known before the policies that are due can be charged after authentication. */
    public boolean needsUser(LimitedRequest request) {
        return request.attempt != null
                || Policy.anyNeedsUser(request.due)
                || request.reservation().awaitsEnd();
    }

    /** Whether some policy is still due that cannot be charged before authentication. */
    public boolean awaitsIdentity(LimitedRequest request) {
        return !request.due.isEmpty();
    }

    private static boolean waitsForIdentity(List<Policy> policies) {
        for (int i = 0; i < policies.size(); i++) {
            if (policies.get(i).mayNeedIdentity()) {
                return true;
            }
        }
        return false;
    }

    /** Whether the request must be charged on a guess at who sent it, so that no password is checked for free. */
    public boolean mayCarryPassword(LimitedRequest request) {
        return PasswordAttempts.isInHeaderOf(request) || request.mayBeLogin();
    }

    /** Whether the adapter must ask at {@link Stage#AUTHENTICATION_REFUSED} before the response is committed. */
    public boolean awaitsAnswer(LimitedRequest request) {
        return request.progress == Progress.AUTHENTICATING && request.attempt == null && !request.due.isEmpty();
    }

    /** Whether the adapter must tell the request of a login, for {@code refund-when: authenticated}. */
    public boolean awaitsLogin(LimitedRequest request) {
        return isSecured() && request.reservation().awaitsEnd();
    }

    /** The filter chain has returned normally. If the request never got past authentication, that has refused it. */
    public void chainReturned(LimitedRequest request) {
        if (request.progress == Progress.AUTHENTICATING || request.progress == Progress.ANSWERED) {
            request.authenticationEnded(false, null);
        }
    }

    /** The response's status is known. Only the first call counts. */
    public void complete(LimitedRequest request, int status) {
        if (request.reservation().awaitsEnd() && request.reach(LimitedRequest.COMPLETED)) {
            request.reservation().applyRefundWhen(status, request.isAuthenticated());
        }
        end(request);
    }

    /** The request is over, with or without a status: its slots are freed, and no later refusal gives anything back. */
    public void end(LimitedRequest request) {
        if (request.reach(LimitedRequest.ENDED)) {
            PasswordAttempts.Attempt attempt = request.attempt;
            if (attempt != null) {
                attempt.abandon();
            }
            PolicyCharge.abandon(request.deciding);
            request.reservation().confirm();
            request.reservation().workEnded();
        }
    }

    public AuthenticationMode mode() {
        return authentication.get();
    }

    public boolean isSecured() {
        return mode() == AuthenticationMode.SPRING_SECURITY;
    }

    public ClientAddresses addresses() {
        return addresses;
    }

    public Responses responses() {
        return responses;
    }

    Engine engine() {
        return engine;
    }

    String apiKeyHeader() {
        return apiKeyHeader;
    }
}
