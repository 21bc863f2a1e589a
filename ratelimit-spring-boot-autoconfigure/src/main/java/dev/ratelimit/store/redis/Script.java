package dev.ratelimit.store.redis;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import dev.ratelimit.policy.Limit;
import dev.ratelimit.policy.RatePeriod;
import dev.ratelimit.store.Action;
import dev.ratelimit.store.Charge;
import dev.ratelimit.store.CounterState;
import dev.ratelimit.store.Epoch;
import dev.ratelimit.store.History;
import dev.ratelimit.store.Reading;
import dev.ratelimit.store.Receipt;
import dev.ratelimit.store.TokenBucket;
import dev.ratelimit.store.WindowBoundary;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;

/** The script that decides, and the binary form in which {@code decide.lua} takes charges and returns readings. */
final class Script {

    /** The most that the script's text adds to a call. */
    static final int MAX_SOURCE_BYTES = 28 * 1_024;

    /** The most that one charge adds to a call, with four keys, its limit and a history. */
    static final int MAX_BYTES_PER_CHARGE = 1_600;

    /** In the script, a ban's check comes after the algorithms. */
    private static final int BAN = 6;

    private static final int HEADER_BYTES = 3 * Double.BYTES + 1;
    private static final int CHARGE_AND_LIMIT_BYTES = 4 + 5 * Short.BYTES + 9 * Double.BYTES;
    private static final int MAX_HISTORY_BYTES = 768;
    private static final int REPLY_HEADER_BYTES = 2 * Double.BYTES;

    private final KeyNames names;
    private final RedisClock clock;
    private final AtomicLong chargesEncoded = new AtomicLong();

    Script(KeyNames names, RedisClock clock) {
        this.names = names;
        this.clock = clock;
    }

    Key[] keysOf(List<Charge> charges) {
        Key[] keys = new Key[charges.size()];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = key(charges.get(i).limit().name(), charges.get(i).state().digest());
        }
        return keys;
    }

    private Key key(String limit, KeyDigest digest) {
        return new Key(names.of(limit, digest), limit.hashCode() + (int) digest.high());
    }

    /** Fetches the reply to a call; null if that never ran, which it then never will. */
    byte @Nullable [] replyTo(Journal.Entry entry, Commands redis) {
        byte[] input = header(HEADER_BYTES, entry.number()).array();
        byte[] reply = (byte[]) requireNonNull(ScriptParts.script(0).run(redis, entry.key(), (Object) input));
        return reply.length > REPLY_HEADER_BYTES ? reply : null;
    }

    private ByteBuffer header(int capacity, long number) {
        return ByteBuffer.allocate(capacity)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putDouble((double) number)
                .putDouble((double) clock.forScript())
                .putDouble((double) clock.graceMillis())
                .put((byte) 0);
    }

    static long timeOf(byte[] reply) {
        return (long) ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN).getDouble(Double.BYTES);
    }

    /** Redis keeps the reply under the entry, if there is one. */
    Run encode(List<PendingDecision> decisions, Journal.@Nullable Entry entry, Epoch epoch) {
        return new Run(decisions, entry, epoch);
    }

    /** One run of the script: its command, and how to read its reply. */
    final class Run {
        private final List<PendingDecision> decisions;
        private final Epoch epoch;
        private final long firstOrder;
        private final List<byte[]> keys = new ArrayList<>();
        private final Map<Key, Short> keyPositions = new HashMap<>();
        private final List<Limit> limits = new ArrayList<>(4);

        /** The charges that have a history, and so get a note, by their position in the call. */
        private final BitSet noted = new BitSet(0);

        private ByteBuffer out;
        private int parts;
        private int bytes;

        private Run(List<PendingDecision> decisions, Journal.@Nullable Entry entry, Epoch epoch) {
            int charges = 0;
            for (PendingDecision decision : decisions) {
                charges += decision.charges.size();
            }
            this.decisions = decisions;
            this.epoch = epoch;
            this.firstOrder = chargesEncoded.getAndAdd(charges) + 1;
            this.out = header(HEADER_BYTES + charges * CHARGE_AND_LIMIT_BYTES, entry == null ? 0 : entry.number());
            if (entry != null && entry.isRecorded()) {
                keys.add(entry.key().getBytes(StandardCharsets.UTF_8));
            }
            long now = clock.now();
            int written = 0;
            for (PendingDecision decision : decisions) {
                for (int i = 0; i < decision.charges.size(); i++) {
                    noted.set(written++, write(decision, i, now));
                }
            }
        }

        /** Tells whether the charge has a history. A key whose slot is moving must travel without any other. */
        @SuppressWarnings("EnumOrdinal") // The script and this class always ship together.
        private boolean write(PendingDecision decision, int index, long now) {
            Charge charge = decision.charges.get(index);
            Limit limit = charge.limit();
            boolean alone = decision.routing.isAlone();
            ClientKey caller = charge.state().caller();
            // Usage that this instance has yet to see may still be where an earlier format kept it.
            boolean unseen =
                    !alone && (charge.action() == Action.RESET || charge.state().isUnread());
            boolean mayBeFormer = unseen && limit.hasFormerName();
            boolean mayBeShared = unseen && caller.isApart() && limit.kind() == Limit.Kind.RATE;
            History history = alone || limit.kind() != Limit.Kind.RATE
                    ? null
                    : charge.state().history(epoch, now);
            int limitNumber = numberOf(limit);

            boolean hasDetails = mayBeFormer
                    || mayBeShared
                    || history != null
                    || !charge.action().asks();
            out.put((byte) charge.action().ordinal())
                    .put((byte) (index == decision.charges.size() - 1 ? 1 : 0))
                    .put((byte) (hasDetails ? 1 : 0))
                    .putShort((short) limitNumber)
                    .putShort(position(decision.keys[index]))
                    .putDouble((double) charge.amount())
                    .putDouble(charge.action().asks() ? charge.threshold() : 0);
            if (limitNumber > limits.size()) {
                limits.add(limit);
                write(limit, now);
            }
            if (hasDetails) {
                out.putShort(mayBeFormer ? position(key(limit.formerName(), caller.formerDigest())) : 0)
                        .putShort(mayBeShared ? position(key(limit.name(), caller.formerDigest())) : 0)
                        .putShort(history == null ? 0 : position(key(limit.name() + ":note", caller.digest())))
                        .putDouble((double) charge.usedAt())
                        .putDouble((double) charge.drainedAt());
            }
            if (history != null || charge.action() == Action.SETTLE) {
                // The header's last byte tells the script to define the steps that these need.
                out.put(HEADER_BYTES - 1, (byte) 1);
            }
            if (history != null) {
                write(history, now);
            }
            parts |= ScriptParts.of(limit, mayBeFormer || mayBeShared, history != null);
            return history != null;
        }

        /** It counts from 1, as Lua does. */
        @SuppressWarnings("ReferenceEquality") // An equal limit is merely sent again.
        private int numberOf(Limit limit) {
            int index = 0;
            while (index < limits.size() && limits.get(index) != limit) {
                index++;
            }
            return index + 1;
        }

        private short position(Key key) {
            Short known = keyPositions.putIfAbsent(key, (short) (keys.size() + 1));
            if (known == null) {
                keys.add(key.name);
            }
            return known != null ? known : (short) keys.size();
        }

        /** The numbers after the period are those that the algorithm's Lua lists as its {@code parameters}. */
        @SuppressWarnings("EnumOrdinal")
        private void write(Limit limit, long now) {
            out.put((byte) (limit.isBan() ? BAN : limit.algorithm().ordinal()))
                    .putDouble((double) limit.period().micros());
            switch (limit.algorithm()) {
                case TOKEN_BUCKET, LEAKY_BUCKET ->
                    out.putDouble(TokenBucket.drain(limit)).putDouble(TokenBucket.highestOldLevel(limit));
                case FIXED_WINDOW -> {
                    WindowBoundary boundary = WindowBoundary.near(now, limit);
                    out.putDouble((double) boundary.at())
                            .putDouble((double) boundary.before())
                            .putDouble((double) boundary.after())
                            .putDouble(limit.renewal().guessed() ? 1 : 0);
                }
                case SLIDING_LOG -> out.putDouble(limit.slots() ? 1 : 0);
                case SLIDING_WINDOW, SLIDING_COUNTER -> {}
            }
        }

        private void write(History history, long now) {
            out = ByteBuffer.allocate(out.capacity() + MAX_HISTORY_BYTES)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(out.flip());
            // After the recovery, a key may have been put back and have lost its note. Its usage is then not all new.
            out.putDouble((double) epoch.generation())
                    .put((byte) (epoch.startedEmpty() && now < epoch.recoversUntil() ? 1 : 0))
                    .putDouble((double) (now + Epoch.RECOVERY + RatePeriod.MINUTE))
                    .put((byte) history.spans().size())
                    .put((byte) history.entries().size());
            for (History.Span span : history.spans()) {
                out.putDouble((double) span.generation())
                        .put((byte) (span.includesEarlier() ? 1 : 0))
                        .putDouble((double) span.readAt())
                        .putDouble(span.amount());
            }
            history.entries()
                    .forEach(entry -> out.putDouble((double) entry.time()).putDouble(entry.amount()));
        }

        /** {@code sent} is the scripts that the connection has sent. */
        CommandArguments command(Set<LuaScript> sent) {
            LuaScript script = ScriptParts.script(parts);
            boolean withSource = !sent.contains(script) && sent.add(script);
            CommandArguments command = script.command(withSource, keys.size());
            bytes = out.position() + 128 + (withSource ? script.sourceBytes() : 0);
            for (byte[] key : keys) {
                command.add(key);
                bytes += key.length + 8;
            }
            return command.add(Arrays.copyOf(out.array(), out.position()));
        }

        /** About how many bytes the {@link #command} takes. */
        int bytes() {
            return bytes;
        }

        /** Each decision's receipts. */
        List<List<Receipt>> decode(byte[] reply) {
            ByteBuffer in =
                    ByteBuffer.wrap(reply).order(ByteOrder.LITTLE_ENDIAN).position(REPLY_HEADER_BYTES);
            long now = timeOf(reply);
            List<List<Receipt>> answers = new ArrayList<>(decisions.size());
            int read = 0;
            for (PendingDecision decision : decisions) {
                List<Charge> charges = decision.charges;
                Reading[] readings = new Reading[charges.size()];
                boolean[] fits = new boolean[charges.size()];
                boolean allFit = true;
                for (int i = 0; i < readings.length; i++, read++) {
                    int tag = Byte.toUnsignedInt(in.get());
                    fits[i] = tag % 2 == 1;
                    allFit &= fits[i];
                    CounterState usage = readState(in, charges.get(i).limit(), tag / 2);
                    readings[i] = new Reading(
                            usage, firstOrder + read, epoch.generation(), noted.get(read) ? readNote(in) : null);
                }
                Receipt[] receipts = new Receipt[charges.size()];
                for (int i = 0; i < receipts.length; i++) {
                    Receipt.Outcome outcome = Receipt.Outcome.of(charges.get(i).action(), fits[i], allFit);
                    receipts[i] = readings[i]
                            .usage()
                            .describe(charges.get(i), outcome, now, Receipt.Source.STORE, readings[i]);
                }
                answers.add(List.of(receipts));
            }
            return answers;
        }
    }

    private static CounterState readState(ByteBuffer in, Limit limit, int pairCount) {
        double stamp = in.getDouble();
        double level = in.getDouble();
        double extra = in.getDouble();
        double[] pairs = pairCount == 0 ? CounterState.NO_PAIRS : new double[2 * pairCount];
        for (int i = 0; i < pairs.length; i++) {
            pairs[i] = in.getDouble();
        }
        CounterState state = CounterState.of(limit);
        state.load(stamp, level, extra, pairs);
        return state;
    }

    private static History.Note readNote(ByteBuffer in) {
        long generation = (long) in.getDouble();
        double total = in.getDouble();
        List<History.Span> spans = new ArrayList<>();
        for (int count = in.get(); count > 0; count--) {
            spans.add(new History.Span((long) in.getDouble(), in.get() == 1, (long) in.getDouble(), in.getDouble()));
        }
        return new History.Note(generation, total, spans);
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
