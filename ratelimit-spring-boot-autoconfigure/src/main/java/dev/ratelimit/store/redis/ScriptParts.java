package dev.ratelimit.store.redis;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Restoration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts the script that decides together from the parts that a call needs. Each bit of a set of parts is one file. */
final class ScriptParts {

    private static final List<String> FILES =
            List.of("window", "common", "counter", "fixed", "buckets", "log", "ban", "former", "restore");

    private static final int BAN = of("ban");

    private static final int FORMER = of("common", "counter", "former");
    private static final int ALL = (1 << FILES.size()) - 1;
    private static final int[] BY_ALGORITHM =
            Stream.of(Algorithm.values()).mapToInt(ScriptParts::of).toArray();
    private static final AtomicReferenceArray<@Nullable LuaScript> SCRIPTS = new AtomicReferenceArray<>(ALL + 1);

    private ScriptParts() {}

    @SuppressWarnings("EnumOrdinal")
    static int of(Charge charge, boolean hasSecondKey) {
        if (charge.limit().isBan()) {
            return BAN;
        }
        return charge instanceof Restoration
                ? ALL
                : BY_ALGORITHM[charge.limit().algorithm().ordinal()] | (hasSecondKey ? FORMER : 0);
    }

    private static int of(Algorithm algorithm) {
        return switch (algorithm) {
            case SLIDING_WINDOW -> of("window");
            case SLIDING_COUNTER -> of("common", "counter");
            case FIXED_WINDOW -> of("common", "fixed");
            case TOKEN_BUCKET, LEAKY_BUCKET -> of("common", "buckets");
            case SLIDING_LOG -> of("common", "log");
        };
    }

    private static int of(String... files) {
        return Stream.of(files).mapToInt(file -> 1 << FILES.indexOf(file)).sum();
    }

    static LuaScript script(int parts) {
        LuaScript script = SCRIPTS.get(parts);
        if (script == null) {
            Stream<String> needed = FILES.stream().filter(file -> (parts & of(file)) != 0);
            script = new LuaScript(Stream.of(Stream.of("prelude"), needed, Stream.of("decide"))
                    .flatMap(Function.identity())
                    .map(file -> LuaScript.resource(ScriptParts.class, file + ".lua"))
                    .collect(Collectors.joining()));
            SCRIPTS.set(parts, script);
        }
        return script;
    }
}
