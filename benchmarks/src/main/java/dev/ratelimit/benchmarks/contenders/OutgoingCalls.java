package dev.ratelimit.benchmarks.contenders;

import dev.ratelimit.RateLimitExceededException;
import java.util.List;
import java.util.function.Predicate;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** An application that calls the API, which has no limiter of its own, through a {@link RestClient}. */
final class OutgoingCalls extends SpringLimiter {

    private final Server api;

    OutgoingCalls(ConfigurableApplicationContext context, List<ClientHttpRequestInterceptor> interceptors) {
        this(context, interceptors, Application.withoutUs().serve(Api.Plain.class));
    }

    private OutgoingCalls(
            ConfigurableApplicationContext context, List<ClientHttpRequestInterceptor> interceptors, Server api) {
        super(
                context,
                through(RestClient.builder()
                        .requestFactory(new SimpleClientHttpRequestFactory())
                        .baseUrl("http://127.0.0.1:" + api.port() + Api.PATH)
                        .requestInterceptors(all -> all.addAll(interceptors))
                        .build()));
        this.api = api;
    }

    private static Predicate<Caller> through(RestClient client) {
        return caller -> {
            try {
                return client.get()
                                .header(ApiClient.USER_HEADER, caller.user())
                                .retrieve()
                                .body(String.class)
                        != null;
            } catch (RateLimitExceededException refused) {
                return false;
            }
        };
    }

    @Override
    public void close() {
        super.close();
        api.close();
    }
}
