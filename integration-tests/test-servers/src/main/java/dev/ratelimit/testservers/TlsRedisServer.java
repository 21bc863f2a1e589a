package dev.ratelimit.testservers;

/** A Redis with a TLS port. {@link #server()} controls it, over a second, plain port. */
public final class TlsRedisServer implements AutoCloseable {

    private static final Certificate CERTIFICATE = Certificate.createIn(new Workspace());

    private final int port = FreePort.reserve();
    private final RedisServer server;

    private TlsRedisServer(String... redisArgs) {
        server = RedisServer.withConfig("""
                tls-port %d
                tls-cert-file '%s'
                tls-key-file '%s'
                tls-auth-clients no
                """.formatted(port, CERTIFICATE.pem(), CERTIFICATE.privateKeyPem()), redisArgs);
        server.restart();
    }

    public static TlsRedisServer start(String... redisArgs) {
        return new TlsRedisServer(redisArgs);
    }

    /** Whether the binary was built with TLS. Only trying tells: newer ones know the settings either way. */
    public static boolean isSupported() {
        try {
            start().close();
            return true;
        } catch (IllegalStateException exited) {
            return false;
        }
    }

    public int port() {
        return port;
    }

    public String url() {
        return "rediss://" + FreePort.HOST + ":" + port;
    }

    public Certificate certificate() {
        return CERTIFICATE;
    }

    public RedisServer server() {
        return server;
    }

    @Override
    public void close() {
        server.close();
    }
}
