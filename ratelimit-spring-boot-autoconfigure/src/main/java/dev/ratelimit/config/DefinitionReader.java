package dev.ratelimit.config;

import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.config.RateLimitProperties.StoreType;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Allowance;
import dev.ratelimit.policy.Consistency;
import dev.ratelimit.policy.DistributionOptions;
import dev.ratelimit.policy.Mode;
import dev.ratelimit.policy.Names;
import dev.ratelimit.policy.OnFailure;
import dev.ratelimit.policy.PolicyDefinition;
import dev.ratelimit.policy.Rate;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.policy.Renewal;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Reads what a declaration allows, and checks that its options make sense together. */
final class DefinitionReader {

    private static final Log log = LogFactory.getLog(DefinitionReader.class);

    private static final int MAX_SHARDS = 256;
    private static final Duration LONGEST_WAIT = Duration.ofHours(1);

    private static final Pattern PLAN_PROPERTY = Pattern.compile("(?i)(.+)\\.(limit|concurrency)");

    private final Declaration declared;
    private final PolicyProperties written;
    private final @Nullable String region;
    private final @Nullable StoreType store;

    DefinitionReader(Declaration declared, RateLimitProperties settings) {
        this.declared = declared;
        this.written = declared.properties();
        this.region = StringUtils.hasText(settings.region()) ? settings.region().strip() : null;
        this.store = settings.store();
    }

    /** Where a value is bad, it reports a problem and goes on without it. */
    PolicyDefinition read() {
        Algorithm algorithm = Objects.requireNonNullElse(written.algorithm(), Algorithm.SLIDING_WINDOW);
        List<Rate> rates = read("limit", Values.joined(written.limit()), Rate::parseAll, List.of());
        boolean adaptive =
                written.concurrency() != null && written.concurrency().strip().equalsIgnoreCase("adaptive");
        Allowance own = new Allowance(
                rates,
                adaptive ? null : concurrency("concurrency", written.concurrency()),
                Renewal.byCalendar(read("zone", written.zone(), Values::zone, ZoneOffset.UTC)));
        PolicyDefinition policy = new PolicyDefinition(
                declared.name(),
                own,
                plans(own),
                algorithm,
                read("burst", written.burst(), text -> Values.whole(text, 1, Rate.MAX_COUNT), 0L),
                read(
                        "max-wait",
                        written.maxWait(),
                        text -> Values.duration(text, LONGEST_WAIT),
                        algorithm == Algorithm.LEAKY_BUCKET ? Duration.ofSeconds(1) : Duration.ZERO),
                read("soft-limit", written.softLimit(), Values::percent, BigDecimal.ONE)
                        .doubleValue(),
                Objects.requireNonNullElse(written.mode(), Mode.ENFORCE),
                new DistributionOptions(
                        Objects.requireNonNullElse(written.onFailure(), OnFailure.LOCAL),
                        Objects.requireNonNullElse(written.consistency(), Consistency.EXACT),
                        read("shards", written.shards(), text -> Values.whole(text, 1, MAX_SHARDS), 1L)
                                .intValue(),
                        store == StoreType.JDBC || written.store() == StoreType.JDBC),
                share(),
                adaptive,
                read("ban", Values.joined(written.ban()), DefinitionReader::bans, List.of()),
                Boolean.TRUE.equals(written.showKey()));
        checkAdaptive(adaptive);
        checkLimits(policy);
        checkZone(policy);
        checkSharing(policy);
        return enforceable(policy);
    }

    private <T> T read(String property, @Nullable String value, Function<String, T> reader, T otherwise) {
        return Objects.requireNonNullElse(declared.read(property, value, reader), otherwise);
    }

    private @Nullable Long concurrency(String property, @Nullable String text) {
        return declared.read(property, text, each -> Values.whole(each, 0, PolicyDefinition.MAX_CONCURRENCY));
    }

    /**
     * A plan is its limits, or a section with {@code limit} and {@code concurrency}. What it leaves out is the
     * policy's.
     */
    private Map<String, Allowance> plans(Allowance own) {
        Map<String, Allowance> plans = new LinkedHashMap<>();
        requireNonNullElse(written.plans(), Map.<String, List<String>>of()).forEach((property, values) -> {
            Matcher part = PLAN_PROPERTY.matcher(property);
            String name = part.matches() ? part.group(1) : property;
            String text = Values.joined(values);
            Allowance plan = plans.getOrDefault(name, own);
            plans.put(
                    name,
                    part.matches() && part.group(2).equalsIgnoreCase("concurrency")
                            ? new Allowance(plan.rates(), concurrency("plans." + property, text), plan.renewal())
                            : plan.withRates(read("plans." + property, text, Rate::parseAllowance, List.of())));
        });
        declared.refuseIf(
                written.plan() != null && plans.isEmpty(),
                "plan",
                written.plan(),
                "There are no plans to choose from. Add plans.<name>.");
        declared.refuseIf(
                written.plan() == null && written.provider() == null && !plans.isEmpty(),
                "plans",
                null,
                "Nothing says which plan a caller has. Set plan, or provider.");
        return Collections.unmodifiableMap(plans);
    }

    private static List<Duration> bans(String text) {
        List<Duration> lengths = Stream.of(StringUtils.tokenizeToStringArray(text, ",;\n"))
                .map(each -> Values.duration(each, Duration.ofDays(366)))
                .toList();
        if (lengths.isEmpty() || lengths.stream().anyMatch(length -> length.toSeconds() < 1)) {
            throw new IllegalArgumentException(
                    "A ban lasts for 1s or more. Write one or several, such as 1h, 6h, 24h.");
        }
        return lengths;
    }

    private void checkAdaptive(boolean adaptive) {
        declared.refuseIf(
                !adaptive && written.priority() != null,
                "priority",
                written.priority(),
                "Only adaptive concurrency sheds by it. Set concurrency to adaptive, or remove it.");
        Map<String, @Nullable Object> rivals = new LinkedHashMap<>();
        rivals.put("limit", Values.joined(written.limit()));
        rivals.put("plans", written.plans());
        rivals.put("provider", written.provider());
        rivals.put("max-wait", written.maxWait());
        rivals.put("soft-limit", written.softLimit());
        rivals.put("on-failure", written.onFailure());
        rivals.put("regions", written.regions());
        rivals.forEach((property, value) -> declared.refuseIf(
                adaptive && value != null,
                property,
                value,
                "Adaptive concurrency stands alone. Move this to a policy of its own."));
    }

    private BigDecimal share() {
        if (written.regions() == null || written.regions().isEmpty()) {
            return BigDecimal.ONE;
        }
        Map<String, BigDecimal> shares = new HashMap<>();
        written.regions()
                .forEach((name, text) -> shares.put(
                        Names.uniform(name), read("regions." + name, text, Values::percent, BigDecimal.ZERO)));
        BigDecimal sum = shares.values().stream().reduce(BigDecimal.ZERO, BigDecimal::add);
        declared.refuseIf(
                sum.compareTo(BigDecimal.ONE) > 0,
                "regions",
                written.regions(),
                "The shares add up to more than 100%. Lower them.");
        BigDecimal own = region == null ? null : shares.get(Names.uniform(region));
        declared.refuseIf(
                own == null,
                "regions",
                written.regions(),
                (region == null
                                ? "This instance has no region"
                                : "This instance's region, " + region + ", has no share")
                        + ". Set ratelimit.region to one of these.");
        return own == null ? BigDecimal.ONE : own;
    }

    private void checkLimits(PolicyDefinition policy) {
        if (written.limit() == null) {
            declared.refuseIf(
                    written.concurrency() == null,
                    "limit",
                    null,
                    "The policy limits nothing. Set limit, such as 100/m, or concurrency.");
            boolean onlySlots = written.concurrency() != null && policy.plans().isEmpty() && written.provider() == null;
            String cause = "It applies to a limit, and there is none. Set limit, or remove it.";
            declared.refuseIf(onlySlots && written.algorithm() != null, "algorithm", written.algorithm(), cause);
            declared.refuseIf(onlySlots && written.ban() != null, "ban", Values.joined(written.ban()), cause);
            declared.refuseIf(onlySlots && written.cost() != null, "cost", written.cost(), cause);
            declared.refuseIf(onlySlots && written.refundWhen() != null, "refund-when", written.refundWhen(), cause);
        }
        if (policy.burst() > 0) {
            long buckets = policy.rates().stream()
                    .filter(rate -> !rate.period().calendar())
                    .count();
            boolean tokenBucket = policy.algorithm() == Algorithm.TOKEN_BUCKET;
            declared.refuseIf(
                    !tokenBucket,
                    "burst",
                    written.burst(),
                    "Only a token bucket has one. Set algorithm to token-bucket, or remove it.");
            declared.refuseIf(
                    tokenBucket
                            && buckets != 1
                            && (written.limit() == null || !policy.rates().isEmpty()),
                    "burst",
                    written.burst(),
                    "It needs exactly one limit, other than a month's, to belong to. Give each limit a policy of its own.");
        }
    }

    private void checkZone(PolicyDefinition policy) {
        if (written.zone() == null || policy.algorithm() == Algorithm.FIXED_WINDOW) {
            return;
        }
        List<Rate> rates = Stream.concat(Stream.of(policy.own()), policy.plans().values().stream())
                .flatMap(allowance -> allowance.rates().stream())
                .toList();
        boolean calendar = written.provider() != null
                || rates.stream().anyMatch(rate -> rate.period().calendar());
        declared.refuseIf(
                !calendar && !policy.rates().isEmpty(),
                "zone",
                written.zone(),
                "Only fixed windows follow the calendar. Set algorithm to fixed-window, or remove it.");
        List<Rate> rolling = rates.stream()
                .filter(rate -> !rate.period().calendar() && rate.period().micros() % RatePeriod.DAY == 0)
                .toList();
        if (!rolling.isEmpty()) {
            log.warn(declared.place().apply("zone") + " does not apply to " + rolling + ": those days are rolling,"
                    + " and do not end at midnight. For calendar days, set algorithm to fixed-window.");
        }
    }

    private void checkSharing(PolicyDefinition policy) {
        DistributionOptions distribution = policy.distribution();
        if (distribution.consistency() == Consistency.EVENTUAL) {
            String cause = "It admits without asking, and so cannot be combined with %s. Remove one of them.";
            declared.refuseIf(policy.hasConcurrency(), "consistency", "eventual", cause.formatted("concurrency"));
            declared.refuseIf(
                    policy.algorithm() == Algorithm.LEAKY_BUCKET,
                    "consistency",
                    "eventual",
                    cause.formatted("leaky-bucket"));
        }
        declared.refuseIf(
                written.store() != null && written.store() != StoreType.JDBC && written.store() != store,
                "store",
                written.store(),
                "A policy can choose only jdbc. Remove it to use the application's store, and set jdbc on the policies that need it.");
        if (!distribution.divided()) {
            return;
        }
        boolean leased = distribution.consistency() == Consistency.LEASED;
        Map<String, Boolean> rivals = new LinkedHashMap<>();
        rivals.put("shards", leased && distribution.shards() > 1);
        rivals.put("store jdbc", distribution.inDatabase());
        rivals.put("concurrency", policy.hasConcurrency());
        rivals.put("refund-when", written.refundWhen() != null);
        rivals.put("sliding-log", policy.algorithm() == Algorithm.SLIDING_LOG);
        rivals.put("leaky-bucket", policy.algorithm() == Algorithm.LEAKY_BUCKET);
        rivals.forEach((rival, present) -> declared.refuseIf(
                present,
                leased ? "consistency" : "shards",
                leased ? "leased" : written.shards(),
                "It is for large counts, and cannot be combined with " + rival + ". Remove one of them."));
    }

    /** The policy or, if it cannot enforce its own rates, one that stands in until start-up fails. */
    private PolicyDefinition enforceable(PolicyDefinition policy) {
        int before = declared.problems().count();
        declared.read(
                "limit",
                Objects.requireNonNullElse(Values.joined(written.limit()), ""),
                text -> policy.limits(policy.own()));
        policy.plans()
                .forEach((name, plan) ->
                        declared.read("plans." + name, plan.rates().toString(), text -> policy.limits(plan)));
        if (declared.problems().count() == before) {
            return policy;
        }
        return new PolicyDefinition(
                policy.name(),
                new Allowance(List.of(), null, Renewal.UTC),
                Map.of(),
                policy.algorithm(),
                0,
                Duration.ZERO,
                1,
                Mode.OFF,
                DistributionOptions.DEFAULT,
                BigDecimal.ONE,
                false,
                List.of(),
                false);
    }
}
