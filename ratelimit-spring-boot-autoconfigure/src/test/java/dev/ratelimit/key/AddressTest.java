package dev.ratelimit.key;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {

    /** The text is what stored digests were made from, and Netty wrote it in format 1. */
    @Test
    void everyUsualSpellingOfAnAddressGivesTheTextThatNettyWrites() throws UnknownHostException {
        Random random = new Random(7);
        for (int i = 0; i < 20_000; i++) {
            byte[] bytes = new byte[random.nextBoolean() ? 4 : 16];
            for (int at = 0; at < bytes.length; at += 2) {
                boolean zero = random.nextBoolean();
                bytes[at] = (byte) (zero ? 0 : random.nextInt(255));
                bytes[at + 1] = (byte) (zero ? 0 : random.nextInt(256));
            }
            InetAddress address = InetAddress.getByAddress(bytes);
            String shortest = NetUtil.toAddressString(address);

            assertThat(Stream.of(
                            shortest,
                            shortest.toUpperCase(Locale.ROOT),
                            address.getHostAddress(),
                            NetUtil.toSocketAddressString(shortest, 8080)))
                    .map(text -> String.valueOf(Address.parse(text)))
                    .containsOnly(shortest);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "localhost",
                "example.com",
                "1.2.3",
                "1.2.3.256",
                "1.2.3.4.5",
                "1::2::3",
                "12345",
                "dead.beef"
            })
    void aNameOrGarbageIsNoAddress(String text) {
        assertThat(Address.parse(text)).isNull();
    }
}
