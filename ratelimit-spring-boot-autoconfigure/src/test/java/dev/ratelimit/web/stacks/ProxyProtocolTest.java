package dev.ratelimit.web.stacks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.support.TestApp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.springframework.boot.reactor.netty.NettyServerCustomizer;
import org.springframework.context.annotation.Bean;
import reactor.netty.http.server.ProxyProtocolSupportType;

class ProxyProtocolTest {

    @Test
    void aClientBehindABalancerThatNamesItCannotChooseItsAddress() throws IOException {
        try (TestApp app = Stack.REACTIVE
                .application(Balanced.class)
                .with("ratelimit.store=memory", "ratelimit.trusted-proxies=127.0.0.1")
                .policy("peer", "paths=/**", "limit=1/h", "key=ip")
                .start()) {
            assertThat(ask(app, "203.0.113.1", "198.51.100.1")).startsWith("HTTP/1.1 404");
            assertThat(ask(app, "203.0.113.1", "198.51.100.2")).startsWith("HTTP/1.1 429");
            assertThat(ask(app, "203.0.113.2", "198.51.100.1")).startsWith("HTTP/1.1 404");
        }
    }

    private static String ask(TestApp app, String client, String claimed) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
            socket.setSoTimeout(30_000);
            String request = "PROXY TCP4 " + client + " 127.0.0.1 40000 80\r\nGET /a HTTP/1.1\r\nHost: localhost\r\n"
                    + "X-Forwarded-For: " + claimed + "\r\nConnection: close\r\n\r\n";
            socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
            return new String(socket.getInputStream().readAllBytes(), StandardCharsets.US_ASCII);
        }
    }

    static class Balanced {
        @Bean
        NettyServerCustomizer proxyProtocol() {
            return server -> server.proxyProtocol(ProxyProtocolSupportType.ON);
        }
    }
}
