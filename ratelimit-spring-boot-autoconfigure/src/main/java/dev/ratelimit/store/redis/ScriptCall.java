package dev.ratelimit.store.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisFuture;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.cluster.SlotHash;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A script other than the one that decides, with its one key. These are rare, so each carries its source. */
record ScriptCall(String script, String key, List<String> arguments) {

    int slot() {
        return SlotHash.getSlot(key.getBytes(UTF_8));
    }

    CompletionStage<List<String>> sendOver(Connection connection, PendingDecision.RoutingMode routing) {
        byte[][] keys = {key.getBytes(UTF_8)};
        byte[][] values = arguments.stream().map(each -> each.getBytes(UTF_8)).toArray(byte[][]::new);
        RedisFuture<List<Object>> reply =
                connection.next(routing).eval(script.getBytes(UTF_8), ScriptOutputType.MULTI, keys, values);
        return reply.thenApply(items -> texts(items).toList());
    }

    private static Stream<String> texts(@Nullable Object reply) {
        if (reply instanceof List<?> items) {
            return items.stream().flatMap(ScriptCall::texts);
        }
        return Stream.ofNullable(reply)
                .map(item -> item instanceof byte[] bytes ? new String(bytes, UTF_8) : item.toString());
    }
}
