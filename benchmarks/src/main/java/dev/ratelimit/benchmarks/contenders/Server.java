package dev.ratelimit.benchmarks.contenders;

import org.springframework.context.ConfigurableApplicationContext;

/** An application that is asked over HTTP. */
public final class Server extends SpringLimiter {

    private final ApiClient client;

    Server(ConfigurableApplicationContext context, String path) {
        this(
                context,
                new ApiClient(context.getEnvironment().getRequiredProperty("local.server.port", int.class), path));
    }

    private Server(ConfigurableApplicationContext context, ApiClient client) {
        super(context, client::admit);
        this.client = client;
    }

    public String request(Caller caller) {
        return client.request(caller);
    }

    public int port() {
        return client.port();
    }

    @Override
    public void close() {
        client.close();
        super.close();
    }
}
