package dev.ratelimit.benchmarks.contenders;

import org.springframework.context.ConfigurableApplicationContext;

/** An application that is asked over HTTP. */
public final class Server extends SpringLimiter {

    private final ApiClient client;

    Server(ConfigurableApplicationContext context) {
        this(context, new ApiClient(context.getEnvironment().getRequiredProperty("local.server.port", int.class)));
    }

    private Server(ConfigurableApplicationContext context, ApiClient client) {
        super(context, client::admit);
        this.client = client;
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
