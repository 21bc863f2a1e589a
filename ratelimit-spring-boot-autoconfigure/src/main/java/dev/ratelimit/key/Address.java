package dev.ratelimit.key;

import io.netty.util.NetUtil;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An IPv4 or IPv6 address. IPv4 is held in its IPv6-mapped form, so the two spellings are one address. */
public record Address(long high, long low) {

    private static final long MAPPED = 0xFFFFL << 32;
    private static final int MAX_TEXT = 80;

    /** Reads an address, with or without brackets, a zone and a port; null if it is not one. */
    public static @Nullable Address parse(String text) {
        if (text.length() > MAX_TEXT) {
            return null;
        }
        byte[] bytes = NetUtil.createByteArrayFromIpAddressString(withoutPort(text));
        if (bytes == null) {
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
        return isV4()
                ? NetUtil.intToIpAddress((int) low)
                : NetUtil.bytesToIpAddress(ByteBuffer.allocate(2 * Long.BYTES)
                        .putLong(high)
                        .putLong(low)
                        .array());
    }
}
