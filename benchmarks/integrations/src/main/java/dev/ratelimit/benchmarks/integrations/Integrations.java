package dev.ratelimit.benchmarks.integrations;

import dev.ratelimit.testservers.RedisServer;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;

/** Calls an application with the limiter and one without in turn, and prints a table of their latencies. */
public final class Integrations {

    private static final int CALLS = 10_000;

    /** Each leaves a port unusable for a minute. */
    private static final int HANDSHAKES = 2_000;

    private static final String QUESTION = "Which of her novels should I read first, and why? ";
    private static final String LONG_PROMPT = QUESTION.repeat(2_000);

    private record EntryPoint(String name, Consumer<Client> call, int calls, boolean onWebFlux) {}

    private static final List<EntryPoint> ENTRY_POINTS = List.of(
            new EntryPoint("Kotlin `suspend` controller", Client::suspendMethod, CALLS, true),
            new EntryPoint("GraphQL field", Client::graphQlField, CALLS, true),
            new EntryPoint("STOMP message", Client::stompMessage, CALLS, false),
            new EntryPoint("WebSocket handshake", Client::handshake, HANDSHAKES, true),
            new EntryPoint("`WebClient` call", Client::outgoingCall, CALLS, true),
            new EntryPoint("Model call, one sentence", client -> client.modelCall(QUESTION), CALLS, false),
            new EntryPoint("Model call, 100 KB", client -> client.modelCall(LONG_PROMPT), CALLS, false),
            new EntryPoint("Model stream, one sentence", client -> client.modelStream(QUESTION), CALLS, false));

    private Integrations() {}

    public static void main(String[] arguments) {
        System.out.println("| Entry point | Stack | No limiter: p50, p99, µs | Ours | Added at p50 | Added at p99 |");
        System.out.println("|---|---|---|---|---|---|");
        try (RedisServer redis = RedisServer.start()) {
            for (WebApplicationType stack : List.of(WebApplicationType.SERVLET, WebApplicationType.REACTIVE)) {
                measure(stack, redis);
            }
        }
    }

    private static void measure(WebApplicationType stack, RedisServer redis) {
        try (ConfigurableApplicationContext bare = Application.start(stack, false, redis.url());
                ConfigurableApplicationContext ours = Application.start(stack, true, redis.url())) {
            List<Client> clients = List.of(new Client(bare), new Client(ours));
            for (EntryPoint entry : ENTRY_POINTS) {
                if (stack == WebApplicationType.SERVLET || entry.onWebFlux) {
                    // The first two passes warm up.
                    time(entry, clients);
                    time(entry, clients);
                    long before = redis.scriptCalls();
                    long[][] nanos = time(entry, clients);
                    if (redis.scriptCalls() - before < entry.calls) {
                        throw new IllegalStateException("Redis did not decide every " + entry.name);
                    }
                    print(entry, stack, nanos[0], nanos[1]);
                }
            }
        }
    }

    /** Each client's times, in order of length. They take turns at going first. */
    private static long[][] time(EntryPoint entry, List<Client> clients) {
        long[][] nanos = new long[2][entry.calls];
        for (int call = 0; call < entry.calls; call++) {
            for (int turn = 0; turn < 2; turn++) {
                int client = (call + turn) % 2;
                long start = System.nanoTime();
                entry.call.accept(clients.get(client));
                nanos[client][call] = System.nanoTime() - start;
            }
        }
        Arrays.stream(nanos).forEach(Arrays::sort);
        return nanos;
    }

    private static void print(EntryPoint entry, WebApplicationType stack, long[] bare, long[] ours) {
        System.out.printf(
                Locale.ROOT,
                "| %s | %s | %d, %d | %d, %d | %d | %d |%n",
                entry.name,
                stack == WebApplicationType.SERVLET ? "Spring MVC" : "WebFlux",
                micros(bare, 50),
                micros(bare, 99),
                micros(ours, 50),
                micros(ours, 99),
                micros(ours, 50) - micros(bare, 50),
                micros(ours, 99) - micros(bare, 99));
    }

    private static long micros(long[] sortedNanos, int percentile) {
        return sortedNanos[sortedNanos.length * percentile / 100] / 1_000;
    }
}
