package dev.ratelimit.store.redis;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.CounterState;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.Ticker;
import dev.ratelimit.store.WindowBoundary;
import io.lettuce.core.codec.Base16;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.core.io.ClassPathResource;

/** The script that decides, and the binary form in which {@code decide.lua} takes charges and returns readings. */
final class Script {

    static final byte[] SOURCE = (resource("prelude.lua")
                    + resource("counters.lua")
                    + resource("log.lua")
                    + resource("decide.lua"))
            .getBytes(StandardCharsets.UTF_8);
    static final String SHA = Base16.digest(SOURCE);

    private static final int CHARGE_BYTES = 3 + Integer.BYTES + 5 * Double.BYTES;

    private static final int READING_BYTES = 1 + 3 * Double.BYTES;

    private final KeyNames names;
    private final Ticker ticker;
    private final boolean ownClock;
    private final Store issuer;

    /**
     * @param ownClock whether the script takes the ticker's time instead of Redis's, as tests need
     * @param issuer the store that takes refunds
     */
    Script(KeyNames names, Ticker ticker, boolean ownClock, Store issuer) {
        this.names = names;
        this.ticker = ticker;
        this.ownClock = ownClock;
        this.issuer = issuer;
    }

    /** The keys and the one argument of a call. */
    static final class Input {
        final byte[][] keys;
        final byte[] charges;

        Input(byte[][] keys, byte[] charges) {
            this.keys = keys;
            this.charges = charges;
        }
    }

    Input encode(List<PendingDecision> requests) {
        int count = 0;
        for (PendingDecision request : requests) {
            count += request.charges.size();
        }
        ByteBuffer out =
                ByteBuffer.allocate(Double.BYTES + count * CHARGE_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        long now = ticker.micros();
        out.putDouble(ownClock ? (double) now : 0);
        Map<ByteBuffer, Integer> positions = new HashMap<>(2 * count);
        List<byte[]> keys = new ArrayList<>(count);
        for (PendingDecision request : requests) {
            for (int i = 0; i < request.charges.size(); i++) {
                Charge charge = request.charges.get(i);
                byte[] name = names.of(charge);
                Integer position = positions.putIfAbsent(ByteBuffer.wrap(name), keys.size() + 1);
                if (position == null) {
                    keys.add(name);
                    position = keys.size();
                }
                write(out, charge, position, i == request.charges.size() - 1, now);
            }
        }
        return new Input(keys.toArray(byte[][]::new), out.array());
    }

    @SuppressWarnings("EnumOrdinal") // The script and this class always ship together.
    private static void write(ByteBuffer out, Charge charge, int key, boolean last, long now) {
        Limit limit = charge.limit();
        out.put((byte) charge.action().ordinal());
        out.put((byte) limit.algorithm().ordinal());
        out.put((byte) (last ? 1 : 0));
        out.putInt(key);
        out.putDouble((double) charge.amount());
        out.putDouble(charge.action().asks() ? charge.threshold() : (double) charge.stamp());
        if (limit.algorithm() == Algorithm.FIXED_WINDOW) {
            WindowBoundary edge = WindowBoundary.near(now, limit);
            out.putDouble((double) edge.after()).putDouble((double) edge.at()).putDouble((double) edge.before());
        } else {
            out.putDouble((double) limit.period().micros());
            out.putDouble((double) Math.max(1, limit.count())).putDouble(0);
        }
    }

    /** Completes each decision with its part of the reply. */
    void answer(List<PendingDecision> requests, byte[] reply) {
        ByteBuffer in = ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN);
        int offset = Double.BYTES;
        for (PendingDecision request : requests) {
            request.answer.complete(new Readings(in, offset, issuer));
            offset += request.charges.size() * READING_BYTES;
        }
    }

    /**
     * One decision's part of a reply. Only whoever still waits for it writes it into the charges, since after the
     * deadline they hold the fallback's results.
     */
    record Readings(ByteBuffer reply, int offset, Store issuer) {

        void writeInto(List<? extends Charge> charges) {
            long now = (long) reply.getDouble(0);
            for (int i = 0, at = offset; i < charges.size(); i++, at += READING_BYTES) {
                CounterState counter = CounterState.of(charges.get(i).limit());
                counter.load(reply.getDouble(at + 1), reply.getDouble(at + 9), reply.getDouble(at + 17));
                counter.describe(charges.get(i), reply.get(at) == 1, now, issuer);
            }
        }
    }

    private static String resource(String name) {
        try {
            return new ClassPathResource(name, Script.class).getContentAsString(StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
