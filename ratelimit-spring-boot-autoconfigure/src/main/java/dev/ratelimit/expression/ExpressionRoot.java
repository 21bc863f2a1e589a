package dev.ratelimit.expression;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.key.Address;
import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.Networks;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The root object of every expression: its public getters and methods are the names that users write. */
public final class ExpressionRoot {

    private static final Cache<String, Networks> RANGES = Caffeine.newBuilder()
            .maximumWeight(100_000)
            .<String, Networks>weigher((text, ranges) -> 20 + text.length())
            .executor(Runnable::run)
            .build();

    private static final Object[] NO_ARGUMENTS = {};

    private final @Nullable RequestFacts facts;
    private final Supplier<@Nullable Identity> identities;
    private final List<String> argumentNames;
    private final @Nullable Object[] arguments;
    private @Nullable Identity identity;
    private boolean identified;
    private @Nullable String key;
    private @Nullable Tokens tokens;
    private Outcome outcome = Outcome.NONE;

    public ExpressionRoot(@Nullable RequestFacts facts, Supplier<@Nullable Identity> identities) {
        this(facts, identities, List.of(), NO_ARGUMENTS);
    }

    /** For a call with no request, user or arguments. */
    public static ExpressionRoot empty() {
        return new ExpressionRoot(null, () -> null);
    }

    public ExpressionRoot(
            @Nullable RequestFacts facts,
            Supplier<@Nullable Identity> identities,
            List<String> argumentNames,
            @Nullable Object[] arguments) {
        this.facts = facts;
        this.identities = identities;
        this.argumentNames = argumentNames;
        this.arguments = arguments;
    }

    public @Nullable String getIp() {
        return facts == null ? null : facts.ip();
    }

    public @Nullable String getUser() {
        Identity known = identity();
        return known == null || known.name().isEmpty() ? null : known.name();
    }

    public @Nullable String getClient() {
        String user = getUser();
        return user != null ? user : getIp();
    }

    public @Nullable Object getPrincipal() {
        Identity known = identity();
        return known == null ? null : known.principal();
    }

    /** A name that no claim has is read as a path into nested claims, such as {@code org.id}. */
    public @Nullable Object claim(String name) {
        Identity known = identity();
        return known == null ? null : claim(known.claims(), name);
    }

    private static @Nullable Object claim(Map<?, ?> claims, String name) {
        Object found = claims.get(name);
        // A claim's own name may have dots, as a URL does.
        for (int dot = name.indexOf('.'); found == null && dot > 0; dot = name.indexOf('.', dot + 1)) {
            found = claims.get(name.substring(0, dot)) instanceof Map<?, ?> nested
                    ? claim(nested, name.substring(dot + 1))
                    : null;
        }
        return found;
    }

    public boolean isUnknownPassword() {
        return facts != null && facts.hasUnknownPassword();
    }

    public @Nullable String getApiKey() {
        return facts == null ? null : facts.apiKey();
    }

    public @Nullable String getRoute() {
        return facts == null ? null : facts.route();
    }

    public @Nullable String getMethod() {
        return facts == null ? null : facts.method();
    }

    public String getGlobal() {
        return ClientKey.GLOBAL.text();
    }

    public @Nullable Object getRequest() {
        return facts == null ? null : facts.request();
    }

    public @Nullable String header(String name) {
        return facts == null ? null : facts.header(name);
    }

    public @Nullable String param(String name) {
        return facts == null ? null : facts.param(name);
    }

    public @Nullable String pathVariable(String name) {
        return facts == null ? null : facts.pathVariable(name);
    }

    public boolean ipIn(String... ranges) {
        Address address = facts == null ? null : facts.address();
        for (String range : ranges) {
            if (address != null && RANGES.get(range, Networks::parse).contains(address)) {
                return true;
            }
        }
        return false;
    }

    public @Nullable String getKey() {
        return key;
    }

    public int getStatus() {
        return outcome.status();
    }

    public boolean isAuthenticated() {
        return outcome.authenticated();
    }

    public boolean isWrongPassword() {
        return outcome.wrongPassword();
    }

    public long getInputTokens() {
        return tokens == null ? 0 : tokens.input();
    }

    public long getOutputTokens() {
        return tokens == null ? 0 : tokens.output();
    }

    public String getModel() {
        return tokens == null ? "" : tokens.model();
    }

    public boolean isModelCall() {
        return tokens != null;
    }

    /** For a policy that sets no {@code cost}. */
    public long defaultCost() {
        return tokens == null ? 1 : tokens.input() + tokens.output();
    }

    public void useTokens(Tokens size) {
        tokens = size;
    }

    private @Nullable Identity identity() {
        if (!identified) {
            identity = identities.get();
            identified = true;
        }
        return identity;
    }

    /** See {@link RequestFacts#queuedFor}. */
    public double queuedFor() {
        return facts == null ? 0 : facts.queuedFor();
    }

    public List<String> argumentNames() {
        return argumentNames;
    }

    public @Nullable Object argument(int position) {
        return arguments[position];
    }

    /** Gives {@code key} its value for the next expression. */
    public void useKey(@Nullable ClientKey resolved) {
        key = resolved == null ? null : resolved.text();
    }

    public void useOutcome(Outcome ended) {
        outcome = ended;
    }
}
