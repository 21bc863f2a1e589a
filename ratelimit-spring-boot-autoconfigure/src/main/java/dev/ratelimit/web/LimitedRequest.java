package dev.ratelimit.web;

import dev.ratelimit.Decision;
import dev.ratelimit.aop.CurrentRequest;
import dev.ratelimit.engine.Policy;
import dev.ratelimit.engine.PolicyCharge;
import dev.ratelimit.engine.RefusalDetails;
import dev.ratelimit.engine.Reservation;
import dev.ratelimit.expression.Identity;
import dev.ratelimit.key.Address;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.security.Identities;
import io.micrometer.common.KeyValue;
import io.micrometer.observation.Observation;
import java.lang.reflect.Method;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * One request, and how far {@link HttpLimiter} has got with it. A subclass reads the request of its web stack. Stages
 * run one after another, though not always on one thread.
 */
public abstract class LimitedRequest implements CurrentRequest {

    static final int ENDED = 1;
    static final int COMPLETED = 2;

    enum Progress {
        /** It has yet to get past authentication. */
        AUTHENTICATING,
        /** Authentication is answering it, and it has been charged. */
        ANSWERED,
        /** The limiter refused it before it got past authentication. */
        REFUSED,
        /** It got past authentication. */
        PASSED
    }

    private final HttpLimiter limiter;
    private final Reservation reservation;

    volatile Progress progress = Progress.AUTHENTICATING;

    /** The policies that have matched and have not been charged, or only on a guess. */
    List<Policy> due = List.of();

    /** The charges that are being decided without a thread. */
    volatile List<PolicyCharge> deciding = List.of();

    /** Set if the due policies have been charged on a guess. */
    volatile PasswordAttempts.@Nullable Attempt attempt;

    /** Set if it brings a password to an exempt path. */
    ActuatorLogins.@Nullable Login actuatorLogin;

    private List<Policy> matched = List.of();
    private @Nullable String matchedMethod;
    private @Nullable String matchedPath;
    private volatile @Nullable HandlerMatch handler;
    private @Nullable Address address;
    private volatile @Nullable String ip;
    private volatile boolean authenticated;
    private int ends;

    protected LimitedRequest(HttpLimiter limiter) {
        this.limiter = limiter;
        this.reservation = new Reservation(limiter.engine());
    }

    /** The path as it is now, in any form that changes when a filter or a forward sends the request elsewhere. */
    protected abstract String path();

    /** The policies that match the request as it is now. */
    protected abstract List<Policy> findPolicies(BooleanSupplier mayBeExempt);

    /** The other end of the connection, whatever a forwarding header says. */
    protected abstract @Nullable Address peer();

    /** A header's lines as the peer sent them. */
    protected abstract List<String> rawHeaders(String name);

    protected abstract @Nullable Identity findIdentity();

    /** Who the session says is signed in, which is known before Spring Security's filters. */
    protected @Nullable Identity sessionIdentity() {
        return null;
    }

    /** Whether a filter may take a password from the body or the query. */
    protected boolean mayBeLogin() {
        return false;
    }

    protected boolean isForward() {
        return false;
    }

    /** The request's observation, which becomes its span and its entry in {@code http.server.requests}. */
    protected Observation.@Nullable Context observation() {
        return null;
    }

    /** Notes in the request's trace why it is refused. */
    protected final void traceRefusal(Decision refusal) {
        Observation.Context trace = observation();
        if (trace != null) {
            RefusalDetails.of(refusal)
                    .forEach((name, value) -> trace.addHighCardinalityKeyValue(KeyValue.of(name, value)));
        }
    }

    /** The handler that the request will reach. */
    protected HandlerMatch findHandler() {
        return HandlerMatch.NONE;
    }

    protected ClientAddresses addresses() {
        return limiter.addresses();
    }

    /** The handler, if it has been looked up for the present path. */
    protected final @Nullable HandlerMatch knownHandler() {
        return handler;
    }

    protected final HandlerMatch rememberHandler(HandlerMatch found) {
        handler = found;
        return found;
    }

    protected final HandlerMatch handler() {
        HandlerMatch known = handler;
        return known != null ? known : findHandler();
    }

    /** Whether the method or the path has changed since the last call. */
    final boolean hasMoved() {
        String method = method();
        String path = path();
        if (path.equals(matchedPath) && method.equals(matchedMethod)) {
            return false;
        }
        matchedMethod = method;
        matchedPath = path;
        handler = null;
        return true;
    }

    /**
     * A browser's CORS preflight is never charged. It has no credentials, and Spring Security would check any that
     * came.
     */
    final boolean isPreflight() {
        return method().equals("OPTIONS")
                && header(HttpHeaders.ORIGIN) != null
                && header(HttpHeaders.ACCESS_CONTROL_REQUEST_METHOD) != null
                && header(HttpHeaders.AUTHORIZATION) == null;
    }

    /** Makes due those that have not matched before. */
    final void addPolicies(List<Policy> policies) {
        if (matched.isEmpty()) {
            matched = policies;
            due = policies;
        } else {
            List<Policy> fresh = policies.stream()
                    .filter(policy -> !matched.contains(policy))
                    .toList();
            matched = Stream.concat(matched.stream(), fresh.stream()).toList();
            due = Stream.concat(due.stream(), fresh.stream()).toList();
        }
    }

    final @Nullable Predicate<ClientKey> contested() {
        PasswordAttempts.Attempt guessed = attempt;
        return guessed != null && progress == Progress.AUTHENTICATING ? guessed.contested() : null;
    }

    /** Tells those who remember credentials what became of this request's. */
    final void authenticationEnded(boolean passed, @Nullable Identity identity) {
        PasswordAttempts.Attempt guessed = attempt;
        if (guessed != null) {
            guessed.resolve(identity);
        }
        if (actuatorLogin != null) {
            actuatorLogin.ended(passed);
        }
    }

    /** The request is being answered with a refusal. That gives nothing back by itself, as a handler may have begun. */
    public final void refused() {
        if (progress != Progress.PASSED) {
            progress = Progress.REFUSED;
        }
        reservation.hideFigures();
    }

    public final boolean hasPassedAuthentication() {
        return progress == Progress.PASSED;
    }

    /** Whether a refusal has taken the place of authentication's answer, or came before it. */
    public final boolean isRefused() {
        return progress == Progress.REFUSED;
    }

    /** Authentication is putting this security context in the session, for this very request. */
    public final void savedSecurityContext(@Nullable Object context) {
        if (progress != Progress.PASSED) {
            authenticated = Identities.of(context) != null;
        }
    }

    /** Whether it got past authentication as a user, or was itself a login that succeeded. */
    final boolean isAuthenticated() {
        return authenticated;
    }

    /** Marks {@link #ENDED} or {@link #COMPLETED}, and tells whether this is the first time. */
    final synchronized boolean reach(int end) {
        boolean first = (ends & end) == 0;
        ends |= end;
        return first;
    }

    @Override
    public final Reservation reservation() {
        return reservation;
    }

    @Override
    public final @Nullable Identity identity() {
        Identity identity = findIdentity();
        if (identity != null && progress == Progress.PASSED) {
            authenticated = true;
        }
        return identity;
    }

    @Override
    public final @Nullable Address address() {
        var unused = ip();
        return address;
    }

    @Override
    public final String ip() {
        String known = ip;
        if (known == null) {
            address = addresses().resolve(peer(), this::rawHeaders);
            known = addresses().counted(address);
            ip = known;
        }
        return known;
    }

    @Override
    public final @Nullable String apiKey() {
        return header(limiter.apiKeyHeader());
    }

    @Override
    public final String route() {
        return handler().route();
    }

    @Override
    public @Nullable String pathVariable(String name) {
        return handler().pathVariable(name);
    }

    @Override
    public boolean isHandledBy(Method method) {
        return false;
    }

    @Override
    public void writeHeaders() {}
}
