package dev.ratelimit.web;

import dev.ratelimit.Decision;
import dev.ratelimit.Refusal;
import dev.ratelimit.RefusalCustomizer;
import dev.ratelimit.config.HeaderStyle;
import dev.ratelimit.config.Settings;
import dev.ratelimit.engine.Costs;
import dev.ratelimit.engine.CountedDecision;
import dev.ratelimit.engine.InvalidRequestException;
import dev.ratelimit.engine.LimitStatus;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.policy.RatePeriod;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.util.function.SingletonSupplier;

/**
 * The headers and refusals of every entry point. Policy names are checked at start-up to need no escaping, and nothing
 * that a caller sent is ever written back.
 */
public final class Responses {

    public static final String EXPOSE_HEADERS = "Access-Control-Expose-Headers";

    private static final String LIMIT = "X-RateLimit-Limit";
    private static final String REMAINING = "X-RateLimit-Remaining";
    private static final String RESET = "X-RateLimit-Reset";
    private static final String WARNING = "X-RateLimit-Warning";
    private static final String IETF_POLICY = "RateLimit-Policy";
    private static final String IETF_STATE = "RateLimit";
    private static final String RETRY_AFTER = "Retry-After";
    /** What an interceptor or a filter may have set for the answer that a refusal replaces. */
    public static final List<String> HEADERS_OF_A_SUCCESS = List.of(
            "Cache-Control",
            "CDN-Cache-Control",
            "Surrogate-Control",
            "X-Accel-Expires",
            "Expires",
            "ETag",
            "Last-Modified",
            "Location",
            "Content-Disposition",
            "Content-Encoding",
            "Content-Language",
            "Content-Location",
            "Content-Range");

    private static final String CACHE_CONTROL = "Cache-Control";
    private static final String NO_STORE = "no-store";
    private static final long MAX_IETF_INTEGER = 999_999_999_999_999L;

    private final boolean classic;
    private final boolean ietf;
    private final Supplier<List<RefusalCustomizer>> customizers;
    private final List<String> names = new ArrayList<>();
    private final String exposed;

    public Responses(Set<HeaderStyle> styles, Supplier<List<RefusalCustomizer>> customizers) {
        this.classic = styles.contains(HeaderStyle.X_RATELIMIT);
        this.ietf = styles.contains(HeaderStyle.IETF);
        this.customizers = customizers;
        if (classic) {
            names.addAll(List.of(LIMIT, REMAINING, RESET));
        }
        if (ietf) {
            names.addAll(List.of(IETF_POLICY, IETF_STATE));
        }
        if (classic || ietf) {
            names.add(WARNING);
        }
        names.add(RETRY_AFTER);
        this.exposed = String.join(", ", names);
    }

    /** The application's customizers are looked up at first use. */
    public static Responses of(Settings settings, BeanFactory beans) {
        return new Responses(
                settings.properties().headers(),
                SingletonSupplier.of(() -> beans.getBeanProvider(RefusalCustomizer.class)
                        .orderedStream()
                        .toList()));
    }

    /** Every header that it may write. */
    public List<String> headerNames() {
        return Collections.unmodifiableList(names);
    }

    /** The value of {@link #EXPOSE_HEADERS} that lets a browser's scripts read them. */
    public String exposedHeaders() {
        return exposed;
    }

    /**
     * The same, for a response that may have figures already, as a back end's does. Whichever leave less stand, and a
     * refusal that is not ours gets none of ours.
     */
    public boolean describe(List<LimitStatus> figures, int status, HttpHeaders headers) {
        LimitStatus decisive = LimitStatus.decisive(figures);
        long theirs = Costs.of(headers.getFirst(REMAINING));
        if (decisive == null
                || status == 429
                || (theirs >= 0 && theirs < decisive.receipt().remaining())) {
            return theirs >= 0;
        }
        // The draft's fields are lists, which hold both.
        return describe(figures, (name, value) -> {
            if (name.startsWith(IETF_STATE)) {
                headers.add(name, value);
            } else {
                headers.set(name, value);
            }
        });
    }

    /** Writes the headers that describe these figures, and tells whether there were any. */
    public boolean describe(List<LimitStatus> figures, BiConsumer<String, String> headers) {
        LimitStatus decisive = LimitStatus.decisive(figures);
        if (decisive == null || !decisive.isAnnounced() || !(classic || ietf)) {
            return false;
        }
        if (classic) {
            describe(
                    decisive.limit().capacity(),
                    decisive.receipt().remaining(),
                    decisive.receipt().resetAt(),
                    headers);
        }
        if (ietf) {
            describeForIetf(figures, decisive, headers);
        }
        LimitStatus soft = null;
        for (int i = 0; i < figures.size() && decisive.receipt().fits(); i++) {
            LimitStatus each = figures.get(i);
            if (each.isAboveSoftLimit() && (soft == null || each.use() > soft.use())) {
                soft = each;
            }
        }
        if (soft != null) {
            headers.accept(
                    WARNING,
                    Math.round(100 * soft.use()) + "% of " + soft.limit() + " used in policy "
                            + soft.policy().name());
        }
        return true;
    }

    private static void describe(long limit, long remaining, long resetAt, BiConsumer<String, String> headers) {
        headers.accept(LIMIT, Long.toString(limit));
        headers.accept(REMAINING, Long.toString(remaining));
        headers.accept(RESET, Long.toString(seconds(resetAt)));
    }

    private static void describeForIetf(
            List<LimitStatus> figures, LimitStatus decisive, BiConsumer<String, String> headers) {
        StringJoiner policies = new StringJoiner(",");
        for (LimitStatus each : figures) {
            if ((decisive.receipt().fits() && !each.receipt().hasFigures())
                    || each.isGuessed()
                    || each.limit().isMeter()) {
                continue;
            }
            Limit limit = each.limit();
            String unit = limit.slots()
                    ? ";qu=\"concurrent-requests\""
                    : limit.period().calendar()
                            ? ""
                            : ";w=" + seconds(limit.period().micros());
            policies.add(ietfName(each, figures) + ";q=" + Math.min(MAX_IETF_INTEGER, limit.count()) + unit);
        }
        headers.accept(IETF_POLICY, policies.toString());
        headers.accept(
                IETF_STATE,
                ietfName(decisive, figures) + ";r="
                        + Math.min(MAX_IETF_INTEGER, decisive.receipt().remaining()) + ";t="
                        + seconds(untilMoreIsAvailable(decisive)));
    }

    private static long untilMoreIsAvailable(LimitStatus status) {
        boolean tookTheLast = status.receipt().fits()
                && status.receipt().remaining() == 0
                && !status.limit().slots();
        return tookTheLast && status.receipt().retryIn() > 0
                ? status.receipt().retryIn()
                : status.receipt().resetAt() - status.receipt().at();
    }

    /** A policy with several limits is several of the draft's policies. */
    private static String ietfName(LimitStatus status, List<LimitStatus> all) {
        String policy = status.policy().name();
        Limit limit = status.limit();
        boolean several = all.stream()
                .anyMatch(other -> other.policy().name().equals(policy)
                        && !other.limit().name().equals(limit.name()));
        return '"' + policy + (!several ? "" : limit.slots() ? "/concurrency" : "/" + limit.period()) + '"';
    }

    /** The response to a decision that refused. */
    Refusal refusal(Decision decision) {
        Map<String, String> headers = new LinkedHashMap<>();
        if (decision instanceof CountedDecision reservation) {
            describe(reservation.figures(), headers::put);
        } else if (classic && !decision.unavailable()) {
            describe(decision.limit(), decision.remaining(), decision.resetAt().toEpochMilli() * 1_000, headers::put);
        }
        boolean banned = decision instanceof CountedDecision refused && refused.isBanned();
        String advice = banned
                ? "The block has no end."
                : decision.limit() == 0 && !decision.period().isEmpty()
                        ? "There is no allowance, and not enough credit."
                        : "This request can never fit it.";
        if (decision.retryAfter().isPresent()) {
            long wait = Math.max(
                    1,
                    seconds(TimeUnit.MICROSECONDS.convert(decision.retryAfter().get())));
            headers.put(RETRY_AFTER, Long.toString(wait));
            advice = "Try again in " + wait + " s.";
        }
        String policy = decision.policy();
        String period = decision.unavailable() ? "" : decision.period();
        String unavailable = decision.period().equals(PolicyDefinition.ADAPTIVE)
                ? "The service is overloaded. "
                : "Rate limit '" + policy + "' cannot be checked. ";
        Refusal refusal = decision.unavailable()
                ? problem(503, "Service Unavailable", unavailable + advice, policy, period, headers)
                : problem(
                        429,
                        "Too Many Requests",
                        (banned
                                        ? "Blocked under rate limit '" + policy + "'. "
                                        : "Rate limit '" + policy + "' exceeded. ")
                                + advice,
                        policy,
                        period,
                        headers);
        for (RefusalCustomizer customizer : customizers.get()) {
            refusal = customizer.customize(refusal, decision);
        }
        // The body is sent as UTF-8, which JSON implies and text does not.
        String type = refusal.contentType();
        return type.startsWith("text/") && !type.contains(";")
                ? refusal.withBody(type + ";charset=UTF-8", refusal.body())
                : refusal;
    }

    /** The response to a request that could not be counted. */
    Refusal refusal(InvalidRequestException invalid) {
        return problem(400, "Bad Request", String.valueOf(invalid.getMessage()), invalid.policy(), "", Map.of());
    }

    /**
     * The response to a request for which the application's own call to another service was refused. That limit is not
     * the caller's, so only its wait is told.
     */
    Refusal refusalOfOutgoingCall(Decision decision) {
        Map<String, String> headers = new LinkedHashMap<>();
        decision.retryAfter()
                .map(wait -> Math.max(1, seconds(TimeUnit.MICROSECONDS.convert(wait))))
                .ifPresent(wait -> headers.put(RETRY_AFTER, Long.toString(wait)));
        return problem(503, "Service Unavailable", "A service that this request needs is busy.", "", "", headers);
    }

    private static Refusal problem(
            int status, String title, String detail, String policy, String period, Map<String, String> headers) {
        String body = "{\"type\":\"about:blank\",\"title\":\"" + title + "\",\"status\":" + status + ",\"detail\":\""
                + detail + (policy.isEmpty() ? "" : "\",\"policy\":\"" + policy)
                + (period.isEmpty() ? "" : "\",\"period\":\"" + period) + "\"}";
        // A cache would give one caller's refusal to everybody.
        return new Refusal(status, headers, "application/problem+json", body).withHeader(CACHE_CONTROL, NO_STORE);
    }

    /** Rounded up. */
    public static long seconds(long micros) {
        return -Math.floorDiv(-micros, RatePeriod.SECOND);
    }
}
