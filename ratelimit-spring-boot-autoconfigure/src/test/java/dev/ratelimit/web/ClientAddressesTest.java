package dev.ratelimit.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.key.Address;
import dev.ratelimit.key.Networks;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClientAddressesTest {

    private static final Address PROXY = Address.parse("10.0.0.1");

    private final Random random = new Random(1);

    private static String resolve(String header, List<String> lines) {
        ClientAddresses addresses = new ClientAddresses(Networks.parse("10.0.0.0/8"), header, 128, false);
        return addresses.counted(addresses.resolve(PROXY, name -> name.equals(header) ? lines : List.of()));
    }

    private String any(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private String noise() {
        StringBuilder text = new StringBuilder();
        for (int parts = random.nextInt(12); parts > 0; parts--) {
            text.append(any(
                    "198.51.100.7",
                    "10.0.0.9",
                    "::",
                    ":",
                    "ffff",
                    ".",
                    "1",
                    "256",
                    "[",
                    "]",
                    "%",
                    ",",
                    ",",
                    ";",
                    "\"",
                    "\\",
                    " ",
                    "for=",
                    "unknown",
                    "\u0663",
                    String.valueOf((char) random.nextInt(0x10000))));
        }
        return text.toString();
    }

    @ParameterizedTest
    @CsvSource({
        "203.0.113.9:46532, 203.0.113.9",
        "2001:db8:0:0:0:0:0:1:46532, 2001:db8::1",
        "2001:db8::1:46532, 2001:db8::1",
        "2001:db8::1:443, 2001:db8::1",
        "[2001:db8::1]:443, 2001:db8::1",
        "nonsense, 10.0.0.1"
    })
    void cloudFrontsHeaderAlwaysEndsInAPort(String line, String client) {
        assertThat(resolve("cloudfront-viewer-address", List.of(line))).isEqualTo(client);
    }

    @ParameterizedTest
    @ValueSource(strings = {"X-Forwarded-For", "Forwarded"})
    void whateverTheClientWroteTheAddressThatTheOutermostProxySawIsCounted(String header) throws Exception {
        for (int i = 0; i < 10_000; i++) {
            byte[] bytes = new byte[random.nextBoolean() ? 4 : 16];
            random.nextBytes(bytes);
            bytes[0] |= 0x20;
            String client = InetAddress.getByAddress(bytes).getHostAddress();
            String port = any("", ":" + random.nextInt(65_536));
            List<String> hops = new ArrayList<>(
                    List.of(bytes.length == 4 ? client + port : any(client, "[" + client + "]" + port)));
            hops.addAll(Collections.nCopies(random.nextInt(4), "10.1.2.3"));

            StringBuilder lines = new StringBuilder(noise());
            hops.forEach(hop ->
                    lines.append(any(",", ", ", "\0\0")).append(header.equals("Forwarded") ? element(hop) : hop));

            String counted = resolve(header, List.of(lines.toString().split("\0\0", -1)));
            assertThat(Address.parse(counted))
                    .as("%s", lines)
                    .isEqualTo(Address.parse(client))
                    .isNotNull();
        }
    }

    /** As a proxy writes it, with the host that the client asked for. */
    private String element(String address) {
        String host = "host=\""
                + (noise() + ",for=198.51.100.7;").replace("\\", "\\\\").replace("\"", "\\\"") + '"';
        String node = any("for", "For") + "=\"" + address + '"';
        return any(node, node + ";proto=https", host + ";" + node, node + "; " + host);
    }

    @ParameterizedTest
    @ValueSource(strings = {"X-Forwarded-For", "Forwarded"})
    void anyHeaderGivesAnAddressThatReadsBackTheSame(String header) {
        for (int i = 0; i < 50_000; i++) {
            List<String> lines = List.of(noise(), noise());

            String counted = resolve(header, lines);

            assertThat(Address.parse(counted)).as("%s", lines).hasToString(counted);
        }
    }

    @Test
    void theWalkGivesUpOnAnEndlessChainOrEntry() {
        assertThat(resolve("X-Forwarded-For", List.of("198.51.100.7" + ",10.0.0.2".repeat(1_000))))
                .isEqualTo("10.0.0.2");
        assertThat(resolve("X-Forwarded-For", List.of(" ".repeat(100_000) + "198.51.100.7")))
                .isEqualTo("10.0.0.1");
    }

    @Test
    void aHostNameIsNotLookedUp() {
        assertThat(resolve("X-Forwarded-For", List.of("localhost"))).isEqualTo("10.0.0.1");
    }
}
