package dev.ratelimit.expression;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.address.Address;
import dev.ratelimit.address.Networks;
import dev.ratelimit.engine.Caller;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The root object of every expression: its public getters and methods are the names that users write. */
public final class Scope {

    private static final Cache<String, Networks> RANGES =
            Caffeine.newBuilder().maximumSize(2_000).executor(Runnable::run).build();

    private final @Nullable RequestFacts facts;
    private final Supplier<@Nullable Identity> identities;

    final List<String> argumentNames;
    final @Nullable Object[] arguments;

    private @Nullable Identity identity;
    private boolean identified;
    private @Nullable String ip;
    private @Nullable String route;
    private @Nullable String key;
    private int status;
    private boolean authenticated;

    public Scope(@Nullable RequestFacts facts, Supplier<@Nullable Identity> identities) {
        this(facts, identities, List.of(), new Object[0]);
    }

    public Scope(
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
        if (ip == null && facts != null) {
            ip = facts.ip();
        }
        return ip;
    }

    public @Nullable String getUser() {
        Identity known = identity();
        return known == null ? null : known.name();
    }

    public @Nullable String getClient() {
        String user = getUser();
        return user != null ? user : getIp();
    }

    public @Nullable Object getPrincipal() {
        Identity known = identity();
        return known == null ? null : known.principal();
    }

    public @Nullable Object claim(String name) {
        Identity known = identity();
        return known == null ? null : known.claims().get(name);
    }

    public @Nullable String getApiKey() {
        return facts == null ? null : facts.apiKey();
    }

    public @Nullable String getRoute() {
        if (route == null && facts != null) {
            route = facts.route();
        }
        return route;
    }

    public @Nullable String getMethod() {
        return facts == null ? null : facts.method();
    }

    public String getGlobal() {
        return Caller.EVERYONE.text();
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
        return status;
    }

    public boolean isAuthenticated() {
        return authenticated;
    }

    private @Nullable Identity identity() {
        if (!identified) {
            identity = identities.get();
            identified = true;
        }
        return identity;
    }

    /** Makes {@code key} known to the expressions that follow. */
    public void resolved(Caller caller) {
        key = caller.text();
    }

    /** Makes the result known to {@code refund-when}. */
    public void finished(int status, boolean authenticated) {
        this.status = status;
        this.authenticated = authenticated;
    }

    /**
     * The caller that a text names. It is an address only if it is the very object that {@code ip} gave, which survives
     * {@code ?:} and lists, and which no text from the client can be.
     */
    @SuppressWarnings("ReferenceEquality")
    Caller caller(String text) {
        if (text == ip) {
            return Caller.of(Caller.Kind.ADDRESS, text);
        }
        if (text == getGlobal()) {
            return Caller.EVERYONE;
        }
        boolean safeToShow = text == route || (identity != null && text == identity.name());
        return Caller.of(safeToShow ? Caller.Kind.NAME : Caller.Kind.TEXT, text);
    }
}
