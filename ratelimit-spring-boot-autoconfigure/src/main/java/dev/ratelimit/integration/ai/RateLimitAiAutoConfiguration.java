package dev.ratelimit.integration.ai;

import dev.ratelimit.aop.Caller;
import dev.ratelimit.aop.Callers;
import dev.ratelimit.client.ChatRateLimiter;
import dev.ratelimit.config.ConfiguredPolicies;
import dev.ratelimit.config.RateLimitAutoConfiguration;
import dev.ratelimit.engine.Engine;
import dev.ratelimit.web.client.BlockingWaiter;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.ChatClientBuilderCustomizer;
import org.springframework.ai.chat.client.advisor.observation.AdvisorObservationConvention;
import org.springframework.ai.model.tool.internal.ToolCallReactiveContextHolder;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.HttpHeaders;
import org.springframework.util.Assert;
import reactor.util.context.ContextView;

/** The {@link ChatRateLimiter} bean, and the caller of a tool. */
@AutoConfiguration(after = RateLimitAutoConfiguration.class)
@ConditionalOnClass({ChatClient.class, HttpHeaders.class})
public class RateLimitAiAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    ChatRateLimiter rateLimitChatLimiter(Engine engine, ConfiguredPolicies configured, BeanFactory beans) {
        Callers callers = new Callers(beans);
        ChargingAdvisor.Parts parts = new ChargingAdvisor.Parts(
                engine,
                callers,
                new TokenEstimates(),
                new BlockingWaiter(engine, new Semaphore(configured.settings().maxWaiters())),
                new Semaphore(Engine.MAX_ASYNC_WAITERS),
                configured.settings().properties().ipv6Prefix());
        return names -> {
            Assert.notEmpty(names, "Name at least one policy.");
            // No policy has been read where limiting is off.
            ChargingAdvisor charging = configured.settings().properties().enabled()
                    ? new ChargingAdvisor(
                            parts,
                            Stream.of(names)
                                    .map(configured.registry()::get)
                                    .distinct()
                                    .toList())
                    : null;
            return new CallerAdvisor(
                    callers,
                    charging,
                    beans.getBeanProvider(AdvisorObservationConvention.class).getIfUnique());
        };
    }

    /** A stream's tools run on another thread, where Spring AI leaves the stream's context. */
    @Bean
    Callers.Carrier rateLimitToolCaller() {
        return () -> {
            ContextView context = ToolCallReactiveContextHolder.getContext();
            return context.hasKey(Caller.class)
                    ? CallerAdvisor.identified(context.get(Caller.class))
                            .contextWrite(context)
                            .block()
                    : null;
        };
    }

    /** So that tools know their caller even in a client that has none of our advisors. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ChatClientBuilderCustomizer.class)
    static class EveryClient {
        @Bean
        ChatClientBuilderCustomizer rateLimitChatClientCustomizer(BeanFactory beans) {
            return builder -> builder.defaultAdvisors(new CallerAdvisor(new Callers(beans), null, null));
        }
    }

    /** The same on Spring AI 1.1. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnMissingClass("org.springframework.ai.chat.client.ChatClientBuilderCustomizer")
    @SuppressWarnings("removal")
    static class EveryOlderClient {
        @Bean
        org.springframework.ai.chat.client.ChatClientCustomizer rateLimitChatClientCustomizer(BeanFactory beans) {
            return builder -> builder.defaultAdvisors(new CallerAdvisor(new Callers(beans), null, null));
        }
    }
}
