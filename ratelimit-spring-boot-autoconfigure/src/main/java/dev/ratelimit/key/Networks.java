package dev.ratelimit.key;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A set of addresses and CIDR ranges. */
public final class Networks {

    private static final Pattern SEPARATOR = Pattern.compile("[,\\s]+");
    private static final Pattern RANGE = Pattern.compile("([^/]+)(?:/([0-9]{1,3}))?");

    public static final Networks NONE = parse("");

    /** The ranges that Tomcat trusts as proxies. */
    public static final Networks PRIVATE = parse(
            "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 100.64.0.0/10 127.0.0.0/8 ::1 fe80::/10 fc00::/7");

    private final List<Range> ranges;

    private Networks(List<Range> ranges) {
        this.ranges = ranges;
    }

    /**
     * Reads a list that commas or spaces separate.
     *
     * @throws IllegalArgumentException with the cause and the fix
     */
    public static Networks parse(String text) {
        return new Networks(SEPARATOR
                .splitAsStream(text)
                .filter(part -> !part.isEmpty())
                .map(Networks::range)
                .toList());
    }

    private static Range range(String text) {
        Matcher form = RANGE.matcher(text);
        Address address = form.matches() ? Address.parse(form.group(1)) : null;
        if (address != null) {
            boolean writtenAsV4 = address.isV4() && !text.contains("::");
            int bits = form.group(2) == null ? 128 : Integer.parseInt(form.group(2)) + (writtenAsV4 ? 96 : 0);
            if (bits <= 128) {
                return new Range(address.masked(bits), bits);
            }
        }
        throw new IllegalArgumentException(
                "'" + text
                        + "' is not an IP address or range. Write one such as 192.0.2.7 or 10.0.0.0/8; names are not looked up.");
    }

    public boolean contains(Address address) {
        for (int i = 0; i < ranges.size(); i++) {
            if (address.masked(ranges.get(i).bits).equals(ranges.get(i).first)) {
                return true;
            }
        }
        return false;
    }

    /** Whether it holds every IPv4 or every IPv6 address. */
    public boolean isUnbounded() {
        return ranges.stream().anyMatch(range -> range.bits == 0 || (range.bits == 96 && range.first.isV4()));
    }

    public boolean includesPrivate() {
        return ranges.stream().anyMatch(range -> PRIVATE.contains(range.first));
    }

    public boolean isEmpty() {
        return ranges.isEmpty();
    }

    private record Range(Address first, int bits) {}
}
