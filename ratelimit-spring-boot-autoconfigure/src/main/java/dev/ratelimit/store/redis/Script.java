package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Algorithm;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.CounterState;
import dev.ratelimit.store.Restoration;
import dev.ratelimit.store.Store;
import dev.ratelimit.store.WindowBoundary;
import dev.ratelimit.store.redis.PendingDecision.RoutingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;

/** The script that decides, and the binary form in which {@code decide.lua} takes charges and returns readings. */
final class Script {

    /** The most that the script's text adds to a call. */
    static final int MAX_SOURCE_BYTES = 24 * 1_024;

    /** The most that one charge adds to a call, with two keys and a reading to restore. */
    static final int MAX_BYTES_PER_CHARGE = 1_024;

    /** In the script, a ban's check comes after the algorithms. */
    private static final int BAN = 6;

    private static final int HEADER_BYTES = 3 * Double.BYTES;
    private static final int CHARGE_BYTES = 3 + 2 * Short.BYTES + 5 * Double.BYTES;
    private static final int REPLY_HEADER_BYTES = 2 * Double.BYTES;

    private final KeyNames names;
    private final RedisClock clock;

    Script(KeyNames names, RedisClock clock) {
        this.names = names;
        this.clock = clock;
    }

    Key[] keysOf(List<? extends Charge> charges) {
        Key[] keys = new Key[charges.size()];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = key(charges.get(i).limit().name(), charges.get(i));
        }
        return keys;
    }

    private Key key(String limit, Charge charge) {
        KeyDigest digest = charge.state().digest();
        return new Key(names.of(limit, digest), limit.hashCode() + (int) digest.high());
    }

    /** A command, and about how many bytes it takes. */
    record Encoded(CommandArguments command, int bytes) {}

    /**
     * Redis keeps the reply under the entry, if there is one. {@code sent} is the scripts that the connection has sent.
     */
    Encoded encode(List<PendingDecision> decisions, Journal.@Nullable Entry entry, Set<LuaScript> sent) {
        RoutingMode routing = decisions.get(0).routing;
        int size = HEADER_BYTES;
        for (PendingDecision decision : decisions) {
            size += decision.charges.size() * CHARGE_BYTES;
            size += decision.charges.get(0) instanceof Restoration restoration ? restorationBytes(restoration) : 0;
        }
        byte[] input = new byte[size];
        ByteBuffer out = header(input, entry == null ? 0 : entry.number());
        Keys keys = new Keys(decisions.size(), entry);
        int parts = 0;
        for (PendingDecision decision : decisions) {
            for (int i = 0; i < decision.charges.size(); i++) {
                parts |= write(
                        out,
                        decision.charges.get(i),
                        decision.keys[i],
                        i == decision.charges.size() - 1,
                        keys,
                        routing);
            }
        }
        // A cluster refuses to be told of keys in several slots, though a script may use them.
        int declared = routing == RoutingMode.SAME_NODE ? 1 : keys.all.size();
        LuaScript script = ScriptParts.script(parts);
        boolean withSource = !sent.contains(script) && sent.add(script);
        CommandArguments command = script.command(withSource, declared);
        for (int i = 0; i < keys.all.size(); i++) {
            command.add(keys.all.get(i));
            size += keys.all.get(i).length + 8;
            if (i == declared - 1) {
                command.add(input);
            }
        }
        return new Encoded(command, size + 128 + (withSource ? script.sourceBytes() : 0));
    }

    private ByteBuffer header(byte[] input, long number) {
        return ByteBuffer.wrap(input)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putDouble((double) number)
                .putDouble((double) clock.forScript())
                .putDouble((double) clock.graceMillis());
    }

    /** Returns the parts of the script that the charge needs. */
    @SuppressWarnings("EnumOrdinal") // The script and this class always ship together.
    private int write(ByteBuffer out, Charge charge, Key key, boolean last, Keys keys, RoutingMode routing) {
        Limit limit = charge.limit();
        out.put((byte) charge.action().ordinal());
        out.put((byte) (limit.isBan() ? BAN : limit.algorithm().ordinal()));
        out.put((byte) (last ? 1 : 0));
        out.putShort(keys.position(key));
        String other = otherName(charge, routing);
        out.putShort(other == null ? 0 : keys.position(key(other, charge)));
        out.putDouble((double)
                (charge instanceof Restoration each ? restorationBytes(each) - Double.BYTES : charge.amount()));
        out.putDouble(charge.action().asks() ? charge.threshold() : (double) charge.stamp());
        if (limit.algorithm() == Algorithm.FIXED_WINDOW) {
            WindowBoundary edge = WindowBoundary.near(clock.now(), limit);
            out.putDouble((double) edge.after()).putDouble((double) edge.at());
            out.putDouble((double) (limit.renewal().guessed() ? -edge.before() : edge.before()));
        } else {
            out.putDouble((double) limit.period().micros()).putDouble((double) Math.max(1, limit.count()));
            out.putDouble(
                    limit.algorithm() != Algorithm.SLIDING_LOG ? charge.highestWrittenLevel() : limit.slots() ? 1 : 0);
        }
        if (charge instanceof Restoration restoration) {
            double[] numbers = restoration.reading().numbers();
            out.putDouble((double) restoration.emptiedAt()).put((byte) (numbers.length - 2));
            Arrays.stream(numbers).forEach(out::putDouble);
        }
        return ScriptParts.of(charge, other != null);
    }

    private static int restorationBytes(Restoration restoration) {
        return Double.BYTES + 1 + Double.BYTES * restoration.reading().numbers().length;
    }

    /** A sliding window that this instance has yet to see may still be in the two counters of format 1. */
    private static @Nullable String otherName(Charge charge, RoutingMode routing) {
        if (charge instanceof Restoration) {
            return charge.limit().name() + ":restored";
        }
        boolean mayBeFormer = charge.limit().algorithm() == Algorithm.SLIDING_WINDOW
                && (charge.action() == Action.RESET || charge.state().isUnread());
        return mayBeFormer && !routing.isAlone() ? charge.limit().formerName() : null;
    }

    /** Fetches the reply to a call; null if that never ran, which it then never will. */
    byte @Nullable [] replyTo(Journal.Entry entry, Commands redis) {
        byte[] input = new byte[HEADER_BYTES];
        header(input, entry.number());
        byte[] reply = (byte[]) requireNonNull(ScriptParts.script(0).run(redis, entry.key(), (Object) input));
        return reply.length > REPLY_HEADER_BYTES ? reply : null;
    }

    static long timeOf(byte[] reply) {
        return (long) ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN).getDouble(Double.BYTES);
    }

    /** Writes each decision's part of the reply into its receivers, and returns those. */
    static List<List<? extends Charge>> decode(List<PendingDecision> decisions, byte[] reply) {
        ByteBuffer in = ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN).position(REPLY_HEADER_BYTES);
        long now = timeOf(reply);
        List<List<? extends Charge>> answered = new ArrayList<>(decisions.size());
        for (PendingDecision decision : decisions) {
            List<? extends Charge> charges = decision.receivers();
            CounterState[] readings = new CounterState[charges.size()];
            for (int i = 0; i < readings.length; i++) {
                readings[i] = read(in, charges.get(i), now, decision.listener);
            }
            boolean stored = Charge.allFit(charges);
            for (int i = 0; i < readings.length; i++) {
                // The reading of a charge that fits includes it, even if another refused the request.
                if (stored || !charges.get(i).fits()) {
                    decision.listener.onReading(charges.get(i), readings[i]);
                }
            }
            answered.add(charges);
        }
        return answered;
    }

    private static CounterState read(ByteBuffer in, Charge charge, long now, Store issuer) {
        int tag = Byte.toUnsignedInt(in.get());
        double stamp = in.getDouble();
        double level = in.getDouble();
        double extra = in.getDouble();
        double[] pairs = tag < 2 ? CounterState.NO_PAIRS : new double[tag - tag % 2];
        for (int i = 0; i < pairs.length; i++) {
            pairs[i] = in.getDouble();
        }
        CounterState reading = CounterState.of(charge.limit());
        reading.load(stamp, level, extra, pairs);
        reading.describe(charge, tag % 2 == 1, now, issuer);
        return reading;
    }

    /** A call's keys, each named once. */
    private static final class Keys {

        final List<byte[]> all;
        private final Map<Key, Short> positions;

        Keys(int expected, Journal.@Nullable Entry entry) {
            all = new ArrayList<>(expected + 2);
            positions = new HashMap<>(2 * expected + 2);
            if (entry != null) {
                all.add(entry.key().getBytes(StandardCharsets.UTF_8));
            }
        }

        /** It counts from 1, as Lua does. */
        short position(Key key) {
            Short known = positions.putIfAbsent(key, (short) (all.size() + 1));
            if (known == null) {
                all.add(key.name);
            }
            return known != null ? known : (short) all.size();
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // It compares the array's contents.
    record Key(byte[] name, int hash) {

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key that && Arrays.equals(name, that.name);
        }

        @Override
        public int hashCode() {
            return hash;
        }
    }
}
