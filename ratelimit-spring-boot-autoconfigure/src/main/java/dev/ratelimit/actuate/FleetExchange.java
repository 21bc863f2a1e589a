package dev.ratelimit.actuate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.ratelimit.store.redis.LuaScript;
import dev.ratelimit.store.redis.RedisStore;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Passes instances' figures through Redis. Each method throws {@link CompletionException} if Redis does not answer. */
final class FleetExchange {

    private static final LuaScript REPORT = LuaScript.of(LuaScript.resource(FleetExchange.class, "fleet.lua"));
    private static final LuaScript READ = LuaScript.of("return redis.call('HGET', KEYS[1], ARGV[1]) or ''");
    private static final String FIGURES = "{fleet}:figures";
    private static final List<String> KEYS = List.of("{fleet}", FIGURES);

    /**
     * An instance that has reported.
     *
     * @param silentFor the time since then
     * @param digests the same on instances that have the same {@code key-secret}
     * @param interval its time between reports while nobody is looking
     */
    record Member(
            String id,
            String name,
            @Nullable String region,
            boolean degraded,
            Duration interval,
            Duration silentFor,
            boolean hasFigures,
            String digests) {}

    /** Empty while nobody is looking. The overview is watched under the empty name. */
    record Roster(List<Member> members, Set<String> watched) {}

    final String id = UUID.randomUUID().toString().substring(24);

    private final RedisStore redis;
    private final String description;

    FleetExchange(RedisStore redis, Report.Instance instance, Duration interval, String digests) {
        this.redis = redis;
        this.description = interval.toMillis() + " " + URLEncoder.encode(instance.name(), UTF_8) + " "
                + URLEncoder.encode(requireNonNullElse(instance.region(), ""), UTF_8) + " " + digests;
    }

    Roster report(@Nullable Snapshot figures, Collection<String> watching) {
        Stream<String> own =
                Stream.of(id, redis.status().degraded() + " " + description, figures == null ? "" : figures.encoded());
        List<String> reply =
                redis.run(REPORT, KEYS, Stream.concat(own, watching.stream()).toArray(String[]::new));
        long now = Long.parseLong(reply.get(0));
        List<Member> members = new ArrayList<>();
        Set<String> watched = new HashSet<>();
        for (int i = 1; i < reply.size(); i += 2) {
            String[] words = reply.get(i + 1).split(" ", -1);
            if (reply.get(i).startsWith("?")) {
                watched.add(reply.get(i).substring(1));
            } else {
                members.add(new Member(
                        reply.get(i),
                        URLDecoder.decode(words[4], UTF_8),
                        words[5].isEmpty() ? null : URLDecoder.decode(words[5], UTF_8),
                        Boolean.parseBoolean(words[2]),
                        Duration.ofMillis(Long.parseLong(words[3])),
                        Duration.of(now - Long.parseLong(words[0]), ChronoUnit.MICROS),
                        words[1].equals("1"),
                        words[6]));
            }
        }
        return new Roster(members, watched);
    }

    /** One call for each instance, so that no decision waits behind a long reply. */
    @Nullable
    Snapshot figuresOf(Member member) {
        return Snapshot.decode(redis.run(READ, FIGURES, member.id).get(0));
    }

    void leave() {
        redis.run(REPORT, KEYS, id, "", "");
    }
}
