package dev.ratelimit.key;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An IPv4 or IPv6 address. IPv4 is held in its IPv6-mapped form, so the two spellings are one address. */
public record Address(long high, long low) {

    private static final long MAPPED = 0xFFFFL << 32;
    private static final int MAX_TEXT = 80;
    private static final Pattern ZERO_GROUPS = Pattern.compile("(?:^|:)0(?::0)+(?::|$)");

    /** Reads an address, with or without brackets, a zone and a port; null if it is not one. */
    public static @Nullable Address parse(String text) {
        if (text.length() > MAX_TEXT) {
            return null;
        }
        String host = withoutPort(text);
        host = host.startsWith("[") && host.endsWith("]") ? host.substring(1, host.length() - 1) : host;
        boolean v6 = host.contains(":");
        if (!v6 && !host.contains(".")) {
            return null;
        }
        byte[] bytes;
        try {
            // In brackets it is read as an IPv6 address or refused, and never looked up.
            bytes = InetAddress.getByName(v6 ? "[" + host.split("%", 2)[0] + "]" : "[::ffff:" + host + "]")
                    .getAddress();
        } catch (UnknownHostException notAnAddress) {
            return null;
        }
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        return bytes.length == Integer.BYTES
                ? new Address(0, MAPPED | Integer.toUnsignedLong(buffer.getInt()))
                : new Address(buffer.getLong(), buffer.getLong());
    }

    private static String withoutPort(String text) {
        int colon = text.lastIndexOf(':');
        boolean hasPort = colon > 0 && (text.indexOf(':') == colon || text.charAt(colon - 1) == ']');
        return hasPort ? text.substring(0, colon) : text;
    }

    boolean isV4() {
        return high == 0 && (low & 0xFFFFFFFF00000000L) == MAPPED;
    }

    /** With all but the first {@code bits} of 128 cleared. */
    Address masked(int bits) {
        return new Address(high & mask(bits), low & mask(bits - Long.SIZE));
    }

    private static long mask(int bits) {
        return bits <= 0 ? 0 : bits >= Long.SIZE ? -1L : -1L << (Long.SIZE - bits);
    }

    /** What a client is counted as: its IPv4 address, or its IPv6 network, in which it can pick any address. */
    public String client(int ipv6Prefix) {
        return isV4() || ipv6Prefix == 128 ? toString() : masked(ipv6Prefix) + "/" + ipv6Prefix;
    }

    @Override
    public String toString() {
        if (isV4()) {
            return (low >> 24 & 0xFF) + "." + (low >> 16 & 0xFF) + "." + (low >> 8 & 0xFF) + "." + (low & 0xFF);
        }
        // As in RFC 5952. The text is what a key's digest is made from, so it must never change.
        String groups = IntStream.range(0, 8)
                .mapToObj(i -> Long.toHexString((i < 4 ? high : low) >> (48 - 16 * (i % 4)) & 0xFFFF))
                .collect(Collectors.joining(":"));
        return ZERO_GROUPS
                .matcher(groups)
                .results()
                .max(Comparator.comparingInt(run -> run.group().replace(":", "").length()))
                .map(run -> groups.substring(0, run.start()) + "::" + groups.substring(run.end()))
                .orElse(groups);
    }
}
