package dev.ratelimit.store.redis;

import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Account;
import dev.ratelimit.store.Boundary;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.Meter;
import dev.ratelimit.store.Outcome;
import dev.ratelimit.store.Reading;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.Ticker;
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

    private final KeyNames names;
    private final Ticker ticker;
    private final boolean ownClock;
    private final Store issuer;

    /**
     * @param ownClock whether the script takes the ticker's time instead of Redis's, as tests need
     * @param issuer where receipts lead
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

    Input encode(List<Request> requests) {
        int count = 0;
        for (Request request : requests) {
            count += request.charges.size();
        }
        ByteBuffer out =
                ByteBuffer.allocate(Double.BYTES + count * CHARGE_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        long now = ticker.micros();
        out.putDouble(ownClock ? (double) now : 0);
        Map<Account, Integer> positions = new HashMap<>(2 * count);
        List<byte[]> keys = new ArrayList<>(count);
        for (Request request : requests) {
            for (int i = 0; i < request.charges.size(); i++) {
                Charge charge = request.charges.get(i);
                Account account = charge.account();
                Integer position = positions.putIfAbsent(account, keys.size() + 1);
                if (position == null) {
                    keys.add(names.of(account));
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
        out.putDouble(charge.action().asks() ? Meter.of(limit).room(charge) : (double) charge.stamp());
        if (limit.algorithm() == Algorithm.FIXED_WINDOW) {
            Boundary edge = Boundary.near(now, limit);
            out.putDouble((double) edge.after()).putDouble((double) edge.at()).putDouble((double) edge.before());
        } else {
            out.putDouble((double) limit.period().micros());
            out.putDouble((double) Math.max(1, limit.count())).putDouble(0);
        }
    }

    /** Completes each request with its outcomes. */
    void answer(List<Request> requests, byte[] reply) {
        ByteBuffer in = ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN);
        long now = (long) in.getDouble();
        for (Request request : requests) {
            List<Outcome> outcomes = new ArrayList<>(request.charges.size());
            for (Charge charge : request.charges) {
                Reading reading = new Reading(in.get() == 1, in.getDouble(), in.getDouble(), in.getDouble());
                outcomes.add(Meter.of(charge.limit()).outcome(charge, reading, now, issuer));
            }
            request.answer.complete(outcomes);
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
