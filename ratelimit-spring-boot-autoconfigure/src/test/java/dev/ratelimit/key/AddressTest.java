package dev.ratelimit.key;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.NetUtil;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Stored keys are digests of addresses as Netty's {@code NetUtil} read and printed them, so the two must agree. */
class AddressTest {

    private static final int CASES = 200_000;
    private static final String TYPOS = "0019afFg:::..%[] -+\u0661";

    private final Random random = new Random(1);

    @Test
    void everyAddressIsPrintedAsNettyPrintsItAndIsReadBack() {
        for (int i = 0; i < CASES; i++) {
            ByteBuffer bytes = ByteBuffer.allocate(16);
            Stream.generate(this::group).limit(8).forEach(group -> bytes.putShort(group.shortValue()));
            Address address = new Address(bytes.getLong(0), bytes.getLong(8));

            assertThat(address.toString()).isEqualTo(printedByNetty(address));
            assertThat(Address.parse(address.toString())).isEqualTo(address);
        }
    }

    @Test
    void everySpellingAndMisspellingIsReadAsNettyReadsIt() {
        List<String> differences = new ArrayList<>();
        int addresses = 0;
        for (int i = 0; i < CASES && differences.size() < 40; i++) {
            String text = withTypos(spelling());
            Address expected = readByNetty(text);
            Address actual = Address.parse(text);
            addresses += expected == null ? 0 : 1;
            if (!Objects.equals(actual, expected)) {
                differences.add(text + " is " + expected + ", not " + actual);
            }
        }
        assertThat(differences).isEmpty();
        assertThat(addresses).isBetween(CASES / 5, CASES * 4 / 5);
    }

    private int group() {
        return pick(0, 0, 0, 1, 0xFFFF, random.nextInt(0x100), random.nextInt(0x10000));
    }

    private String spelling() {
        String v4 = Stream.generate(() -> pick("%d", "%d", "%02d", "%03d").formatted(random.nextInt(pick(10, 260))))
                .limit(4)
                .collect(Collectors.joining("."));
        String v6 = pick(
                        groups(8),
                        groups(random.nextInt(8)) + "::" + groups(random.nextInt(8)),
                        groups(random.nextInt(4)) + "::" + groups(random.nextInt(4)),
                        pick("::", "::ffff:", "::FFFF:", "0:0:0:0:0:ffff:", "0:0:0:0:0:0:", "0::", "64:ff9b::") + v4,
                        groups(random.nextInt(3)) + "::" + groups(random.nextInt(3)) + ":" + v4,
                        groups(6) + ":" + v4)
                + pick("", "", "", "%eth0", "%1");
        return pick(v4, v4 + ":443", v6, v6, "[" + v6 + "]", "[" + v6 + "]:443");
    }

    private String groups(int count) {
        return Stream.generate(() -> pick("%x", "%x", "%X", "%04x").formatted(group()))
                .limit(count)
                .collect(Collectors.joining(":"));
    }

    private String withTypos(String text) {
        StringBuilder typed = new StringBuilder(text);
        for (int typos = pick(0, 0, 1, 2); typos > 0 && !typed.isEmpty(); typos--) {
            int at = random.nextInt(typed.length());
            typed.replace(at, at + random.nextInt(2), pick("", "" + TYPOS.charAt(random.nextInt(TYPOS.length()))));
        }
        return typed.toString();
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private static Address readByNetty(String text) {
        int colon = text.lastIndexOf(':');
        boolean hasPort = colon > 0 && (text.indexOf(':') == colon || text.charAt(colon - 1) == ']');
        byte[] bytes = NetUtil.createByteArrayFromIpAddressString(hasPort ? text.substring(0, colon) : text);
        if (bytes == null || text.length() > 80) {
            return null;
        }
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        return bytes.length == 4
                ? new Address(0, 0xFFFFL << 32 | Integer.toUnsignedLong(buffer.getInt()))
                : new Address(buffer.getLong(), buffer.getLong());
    }

    private static String printedByNetty(Address address) {
        return address.isV4()
                ? NetUtil.intToIpAddress((int) address.low())
                : NetUtil.bytesToIpAddress(ByteBuffer.allocate(16)
                        .putLong(address.high())
                        .putLong(address.low())
                        .array());
    }
}
