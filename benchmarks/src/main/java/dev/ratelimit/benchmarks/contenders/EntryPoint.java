package dev.ratelimit.benchmarks.contenders;

import static java.util.Objects.requireNonNull;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.client.ClientRateLimiter;
import java.util.List;
import java.util.function.BiPredicate;
import org.springframework.context.ConfigurableApplicationContext;

/** The ways into our limiter. Each is given an application with the policy {@code user}, and perhaps two more. */
public enum EntryPoint {
    BEAN {
        @Override
        Limiter start(Application application, Setup setup) {
            return bean(
                    application,
                    (limiter, user) -> limiter.tryAcquire("user", user).allowed());
        }
    },
    BEAN_ASYNC {
        @Override
        Limiter start(Application application, Setup setup) {
            return bean(
                    application,
                    (limiter, user) -> limiter.tryAcquireAsync("user", user, 1)
                            .toCompletableFuture()
                            .join()
                            .allowed());
        }
    },
    BEAN_COSTING_TWO {
        @Override
        Limiter start(Application application, Setup setup) {
            return bean(
                    application,
                    (limiter, user) -> limiter.tryAcquire("user", user, 2).allowed());
        }
    },
    /** Under a tight allowance it keeps its slots, so that they run out and can be counted. */
    BEAN_RELEASING {
        @Override
        Limiter start(Application application, Setup setup) {
            return bean(application, (limiter, user) -> {
                Decision decision = limiter.tryAcquire("user", user);
                if (setup.allowance() != Setup.TIGHT) {
                    decision.release();
                }
                return decision.allowed();
            });
        }
    },
    ANNOTATED_METHOD {
        @Override
        Limiter start(Application application, Setup setup) {
            ConfigurableApplicationContext context = application.start(Api.Service.class);
            Api.Service service = context.getBean(Api.Service.class);
            return new SpringLimiter(context, caller -> {
                try {
                    if (setup.threeLimits()) {
                        service.underThreeLimits(caller.user(), caller.address());
                    } else {
                        service.underOneLimit(caller.user());
                    }
                    return true;
                } catch (RateLimitExceededException refused) {
                    return false;
                }
            });
        }
    },
    ANNOTATED_CONTROLLER {
        @Override
        Limiter start(Application application, Setup setup) {
            return application.serve(Api.Annotated.class);
        }
    },
    FILTER {
        @Override
        Limiter start(Application application, Setup setup) {
            return application.serve(Api.Plain.class);
        }
    },
    WEB_FILTER {
        @Override
        Limiter start(Application application, Setup setup) {
            return application.serveOnWebFlux();
        }
    },
    GATEWAY {
        @Override
        Limiter start(Application application, Setup setup) {
            return application.serveChecks();
        }
    },
    CLIENT {
        @Override
        Limiter start(Application application, Setup setup) {
            ConfigurableApplicationContext context = application.start();
            return new OutgoingCalls(
                    context,
                    List.of(context.getBean(ClientRateLimiter.class)
                            .interceptor(
                                    "user",
                                    request ->
                                            requireNonNull(request.getHeaders().getFirst(ApiClient.USER_HEADER)))));
        }
    };

    /** Whether policies reach it by their paths. */
    boolean matchesPaths() {
        return this == FILTER || this == WEB_FILTER || this == GATEWAY;
    }

    abstract Limiter start(Application application, Setup setup);

    private static Limiter bean(Application application, BiPredicate<RateLimiter, String> call) {
        ConfigurableApplicationContext context = application.start();
        RateLimiter limiter = context.getBean(RateLimiter.class);
        return new SpringLimiter(context, caller -> call.test(limiter, caller.user()));
    }
}
