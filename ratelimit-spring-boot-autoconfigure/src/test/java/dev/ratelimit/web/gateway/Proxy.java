package dev.ratelimit.web.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.ratelimit.testservers.FreePort;
import dev.ratelimit.testservers.Installed;
import dev.ratelimit.testservers.Workspace;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** A real proxy that runs the documented configuration, with only its addresses changed. */
enum Proxy {
    NGINX("nginx", "nginx.conf") {
        @Override
        List<String> arguments(String configuration, int port, Workspace workspace) {
            workspace.write("site.conf", replace(configuration, "listen 8000", "listen 127.0.0.1:" + port));
            Path main = workspace.write("nginx.conf", """
                    daemon off;
                    master_process off;
                    pid nginx.pid;
                    error_log stderr;
                    events {}
                    http {
                        access_log off;
                        client_body_temp_path body;
                        proxy_temp_path proxy;
                        fastcgi_temp_path fastcgi;
                        uwsgi_temp_path uwsgi;
                        scgi_temp_path scgi;
                        include site.conf;
                    }
                    """);
            return List.of("-p", workspace.directory().toString(), "-c", main.toString());
        }
    },

    CADDY("caddy", "Caddyfile") {
        @Override
        List<String> arguments(String configuration, int port, Workspace workspace) {
            String local = replace(configuration, ":8000 {", ":" + port + " {\nbind 127.0.0.1");
            Path file = workspace.write("Caddyfile", replace(local, "servers {", "admin off\nservers {"));
            return List.of("run", "--config", file.toString());
        }
    };

    private final String program;
    private final String file;

    Proxy(String program, String file) {
        this.program = program;
        this.file = file;
    }

    abstract List<String> arguments(String configuration, int port, Workspace workspace);

    /** Returns the port that it listens on. */
    int start(Workspace workspace, int servicePort, int backEndPort) throws IOException {
        Path binary = Installed.program(program);

        String documented = Files.readString(Path.of("../docs/gateway", file));
        String configuration = replace(
                replace(documented, "127.0.0.1:3000", "127.0.0.1:" + backEndPort),
                "127.0.0.1:8080",
                "127.0.0.1:" + servicePort);
        int port = FreePort.reserve();
        String home = workspace.directory().toString();
        Process process = workspace.start(Stream.concat(
                        Stream.of("env", "XDG_CONFIG_HOME=" + home, "XDG_DATA_HOME=" + home, binary.toString()),
                        arguments(configuration, port, workspace).stream())
                .toList());
        await().atMost(Duration.ofSeconds(60)).until(() -> !process.isAlive() || listens(port));
        assertThat(process.isAlive()).as(workspace::output).isTrue();
        return port;
    }

    private static boolean listens(int port) {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return socket.isConnected();
        } catch (IOException notYet) {
            return false;
        }
    }

    private static String replace(String text, String documented, String local) {
        assertThat(text).contains(documented);
        return text.replace(documented, local);
    }
}
