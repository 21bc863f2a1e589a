package dev.ratelimit.key;

import java.util.Comparator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An IPv4 or IPv6 address. IPv4 is held in its IPv6-mapped form, so the two spellings are one address. */
public record Address(long high, long low) {

    private static final long MAPPED = 0xFFFFL << 32;
    private static final int MAX_TEXT = 80;
    private static final int GROUPS = 8;
    private static final Pattern ZERO_GROUPS = Pattern.compile("(?:^|:)0(?::0)+(?::|$)");

    /** Reads an address, with or without brackets, a zone and a port; null if it is not one. */
    public static @Nullable Address parse(String text) {
        if (text.length() > MAX_TEXT) {
            return null;
        }
        String host = withoutPort(text);
        return host.indexOf(':') < 0 ? parseV4(host) : parseV6(host);
    }

    private static @Nullable Address parseV4(String text) {
        long bits = 0;
        int start = 0;
        for (int octet = 0; octet < 4; octet++) {
            int end = octet < 3 ? text.indexOf('.', start) : text.length();
            int value = number(text, start, end, 10, 3);
            if (value < 0 || value > 0xFF) {
                return null;
            }
            bits = bits << 8 | value;
            start = end + 1;
        }
        return new Address(0, MAPPED | bits);
    }

    private static @Nullable Address parseV6(String host) {
        String text = host.startsWith("[") && host.endsWith("]") ? host.substring(1, host.length() - 1) : host;
        text = text.contains("%") ? text.substring(0, text.indexOf('%')) : text;
        if (text.contains(".")) {
            // Only the mapped and the compatible form may end in dots, and both mean the IPv4 address.
            int tail = text.lastIndexOf(':') + 1;
            Address head = text.indexOf('.') < tail ? null : parseV6(text.substring(0, tail) + "0:0");
            boolean meansV4 = head != null && head.high == 0 && (head.low == 0 || head.low == MAPPED);
            return meansV4 ? parseV4(text.substring(tail)) : null;
        }
        int gap = text.indexOf("::");
        String[] before = groups(gap < 0 ? text : text.substring(0, gap));
        String[] after = groups(gap < 0 ? "" : text.substring(gap + 2));
        int omitted = GROUPS - before.length - after.length;
        if (gap < 0 ? omitted != 0 : omitted < 1) {
            return null;
        }
        long[] halves = new long[2];
        for (int i = 0; i < GROUPS; i++) {
            int rest = i - before.length - omitted;
            String group = i < before.length ? before[i] : rest < 0 ? "0" : after[rest];
            int value = number(group, 0, group.length(), 16, 4);
            if (value < 0) {
                return null;
            }
            halves[i / 4] = halves[i / 4] << 16 | value;
        }
        return new Address(halves[0], halves[1]);
    }

    private static String[] groups(String text) {
        return text.isEmpty() ? new String[0] : text.split(":", -1);
    }

    /** Negative unless it is ASCII digits alone, and no more than so many. */
    private static int number(String text, int start, int end, int radix, int mostDigits) {
        int value = end > start && end - start <= mostDigits ? 0 : -1;
        for (int i = start; i < end && value >= 0; i++) {
            int digit = text.charAt(i) < 0x80 ? Character.digit(text.charAt(i), radix) : -1;
            value = digit < 0 ? -1 : value * radix + digit;
        }
        return value;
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
        String groups = IntStream.range(0, GROUPS)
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
