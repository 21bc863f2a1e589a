package dev.ratelimit.testservers;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class LinkTest {

    private static final String PONG = "+PONG\r\n";

    @AutoClose
    private final Link link = Link.to(RedisServer.shared().port());

    @AutoClose
    private final Socket socket = new Socket(InetAddress.getLoopbackAddress(), link.port());

    LinkTest() throws IOException {}

    @Test
    void delaysOfRequestsInFlightOverlap() throws Exception {
        link.delay(Duration.ofMillis(400));
        long start = System.nanoTime();
        for (int i = 0; i < 10; i++) {
            ping(socket);
            Thread.sleep(5);
        }

        assertThat(read(socket, 10)).isEqualTo(PONG.repeat(10));
        assertThat(Duration.ofNanos(System.nanoTime() - start))
                .isBetween(Duration.ofMillis(400), Duration.ofMillis(1900));
    }

    @Test
    void droppingTrafficSilencesOldConnectionsOnlyAndCuttingEndsThem() throws IOException {
        ping(socket);
        assertThat(read(socket, 1)).isEqualTo(PONG);

        link.dropTraffic();
        ping(socket);
        socket.setSoTimeout(200);
        assertThatThrownBy(() -> read(socket, 1)).isInstanceOf(SocketTimeoutException.class);

        try (Socket fresh = new Socket(InetAddress.getLoopbackAddress(), link.port())) {
            ping(fresh);
            assertThat(read(fresh, 1)).isEqualTo(PONG);
            link.cut();
            assertThat(read(fresh, 1)).isEmpty();
        }
    }

    private static void ping(Socket socket) throws IOException {
        socket.getOutputStream().write("PING\r\n".getBytes(US_ASCII));
    }

    private static String read(Socket socket, int replies) throws IOException {
        return new String(socket.getInputStream().readNBytes(replies * PONG.length()), US_ASCII);
    }
}
