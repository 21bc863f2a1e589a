package dev.ratelimit.actuate;

import dev.ratelimit.key.ClientKey;
import dev.ratelimit.key.KeyDigest;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/**
 * One instance's figures, as it passes them to the others. They are in Redis for seconds only, so the form may change
 * with the {@link #VERSION}; an instance leaves out those that it cannot read.
 *
 * @param overview by policy, in the coarse steps of the overview
 * @param details the same by the second, and with more callers, for the policies that somebody is looking at
 */
record Snapshot(Map<String, Activity> overview, Map<String, Activity> details) {

    private static final int VERSION = 2;

    String encoded() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new DeflaterOutputStream(bytes)))) {
            out.writeByte(VERSION);
            write(overview, out);
            write(details, out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    static @Nullable Snapshot decode(String text) {
        try (InputStream inflated = new InflaterInputStream(
                new ByteArrayInputStream(Base64.getDecoder().decode(text)))) {
            DataInputStream in = new DataInputStream(new ByteArrayInputStream(inflated.readAllBytes()));
            return in.readByte() == VERSION ? new Snapshot(read(in), read(in)) : null;
        } catch (IOException | IllegalArgumentException unreadable) {
            return null;
        }
    }

    private static void write(Map<String, Activity> policies, DataOutputStream out) throws IOException {
        out.writeInt(policies.size());
        for (Map.Entry<String, Activity> each : policies.entrySet()) {
            Activity activity = each.getValue();
            out.writeUTF(each.getKey());
            write(activity.totals(), out);
            out.writeFloat((float) activity.allowedPerSecond());
            out.writeFloat((float) activity.refusedPerSecond());
            out.writeInt(activity.slotsInUse());
            out.writeLong(activity.adaptiveLimit());
            write(activity.allowed(), out);
            write(activity.refused(), out);
            write(activity.busiest(), out);
            write(activity.mostRefused(), out);
            write(activity.banned(), out);
            writePeaks(activity.peaks(), out);
        }
    }

    private static Map<String, Activity> read(DataInputStream in) throws IOException {
        Map<String, Activity> policies = new HashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            policies.put(
                    in.readUTF(),
                    new Activity(
                            1,
                            counts(in),
                            in.readFloat(),
                            in.readFloat(),
                            in.readInt(),
                            in.readLong(),
                            counts(in),
                            counts(in),
                            callers(in),
                            callers(in),
                            callers(in),
                            peaks(in)));
        }
        return policies;
    }

    private static void writePeaks(Map<String, PeakSketch> peaks, DataOutputStream out) throws IOException {
        out.writeShort(peaks.size());
        for (Map.Entry<String, PeakSketch> each : peaks.entrySet()) {
            out.writeUTF(each.getKey());
            for (int cell = 0; cell < PeakSketch.CELLS; cell++) {
                out.writeFloat(each.getValue().cell(cell));
            }
        }
    }

    private static Map<String, PeakSketch> peaks(DataInputStream in) throws IOException {
        Map<String, PeakSketch> peaks = new HashMap<>();
        for (int left = in.readUnsignedShort(); left > 0; left--) {
            PeakSketch sketch = new PeakSketch();
            peaks.put(in.readUTF(), sketch);
            for (int cell = 0; cell < PeakSketch.CELLS; cell++) {
                sketch.raise(cell, in.readFloat());
            }
        }
        return peaks;
    }

    private static void write(long[] counts, DataOutputStream out) throws IOException {
        out.writeShort(counts.length);
        for (long count : counts) {
            out.writeLong(count);
        }
    }

    private static long[] counts(DataInputStream in) throws IOException {
        long[] counts = new long[in.readUnsignedShort()];
        for (int i = 0; i < counts.length; i++) {
            counts[i] = in.readLong();
        }
        return counts;
    }

    private static void write(List<Activity.Caller> callers, DataOutputStream out) throws IOException {
        out.writeShort(callers.size());
        for (Activity.Caller caller : callers) {
            out.writeLong(caller.key().high());
            out.writeLong(caller.key().low());
            out.writeUTF(caller.kind().name());
            out.writeUTF(caller.text());
            out.writeLong(caller.requests());
        }
    }

    private static List<Activity.Caller> callers(DataInputStream in) throws IOException {
        List<Activity.Caller> callers = new ArrayList<>();
        for (int left = in.readUnsignedShort(); left > 0; left--) {
            callers.add(new Activity.Caller(
                    new KeyDigest(in.readLong(), in.readLong()),
                    ClientKey.Kind.valueOf(in.readUTF()),
                    in.readUTF(),
                    in.readLong()));
        }
        return callers;
    }
}
