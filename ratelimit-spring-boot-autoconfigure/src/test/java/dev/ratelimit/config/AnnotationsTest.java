package dev.ratelimit.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.core.annotation.AliasFor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.web.bind.annotation.GetMapping;
import reactor.core.publisher.Mono;

class AnnotationsTest {

    private static final WebApplicationContextRunner RUNNER = Loaded.runner()
            .withPropertyValues("mail.limit=2/h", "mail.policy=shared", "ratelimit.policies.shared.limit=3/h");

    /** How many of ten calls pass. */
    private static long passes(Runnable call) {
        return IntStream.range(0, 10)
                .filter(i -> {
                    try {
                        call.run();
                        return true;
                    } catch (RateLimitExceededException refused) {
                        return false;
                    }
                })
                .count();
    }

    private static void withMethods(Consumer<Methods> test) {
        RUNNER.withBean(Methods.class).run(context -> test.accept(context.getBean(Methods.class)));
    }

    @Test
    void placeholdersResolveWithTheirDefaults() {
        withMethods(bean -> {
            assertThat(passes(bean::placeholder)).isEqualTo(2);
            assertThat(passes(bean::defaulted)).isEqualTo(4);
        });
    }

    @Test
    void aNamedPolicyIsOneAllowanceWhereverItIsNamed() {
        withMethods(bean -> {
            bean.named();
            assertThat(passes(bean::namedByPlaceholder)).isEqualTo(2);
        });
    }

    @Test
    void aMetaAnnotationCanPassAttributesOn() {
        withMethods(bean -> {
            assertThat(passes(() -> bean.composed("a"))).isEqualTo(5);
            assertThat(passes(() -> bean.composed("b"))).isEqualTo(5);
        });
    }

    @Test
    void repeatsAllApplyAndARefusalSpendsFromNone() {
        withMethods(bean -> assertThat(Stream.of("a", "b", "c").map(who -> passes(() -> bean.repeated(who))))
                .containsExactly(2L, 1L, 0L));
    }

    @Test
    void overloadsHaveAllowancesOfTheirOwn() {
        withMethods(bean -> {
            assertThat(passes(() -> bean.overloaded(1))).isEqualTo(1);
            assertThat(passes(() -> bean.overloaded("a"))).isEqualTo(1);
        });
    }

    @Test
    void plansCanBeInline() {
        withMethods(bean -> assertThat(Stream.of("pro-1", "other").map(key -> passes(() -> bean.planned(key))))
                .containsExactly(6L, 1L));
    }

    @Test
    void aCallFromTheSameBeanIsNotSeen() {
        withMethods(bean -> assertThat(passes(bean::callsItself)).isEqualTo(10));
    }

    @Test
    void onAClassItCoversEachPublicMethodThatHasNoneOfItsOwn() {
        RUNNER.withBean(Whole.class).run(context -> {
            Whole bean = context.getBean(Whole.class);
            assertThat(Stream.<Runnable>of(
                                    bean::one,
                                    bean::other,
                                    bean::own,
                                    () -> assertThat(bean.toString()).isNotEmpty())
                            .map(AnnotationsTest::passes))
                    .containsExactly(2L, 2L, 5L, 10L);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onAnInterfaceItCoversTheImplementationUnderEitherKindOfProxy(boolean subclassProxies) {
        RUNNER.withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class))
                .withPropertyValues("spring.aop.proxy-target-class=" + subclassProxies)
                .withBean(Mailer.class)
                .run(context -> {
                    @SuppressWarnings("unchecked")
                    Sender<String> bean = context.getBean(Sender.class);
                    assertThat(passes(bean::ping)).isEqualTo(2);
                    assertThat(Stream.of("a", "b").map(to -> passes(() -> bean.send(to))))
                            .containsExactly(1L, 1L);
                });
    }

    @Test
    void onAClassItCoversHandlersThatAreNotPublic() {
        RUNNER.withBean(HandlerLookup.class).run(context -> {
            assertThat(passes(context.getBean(HandlerLookup.class)::handle)).isEqualTo(2);
            assertThat(passes(context.getBean(HandlerLookup.class)::assist)).isEqualTo(10);
        });
    }

    @Test
    void onAClassWhereItCoversNothingItStopsStartUp() {
        assertThat(Loaded.problems(RUNNER.withBean(Idle.class))).contains("Idle", "covers no method");
    }

    @Test
    void aMistakeThatIsFoundAfterStartUpFailsEveryCall() {
        RUNNER.withBean("late", Runnable.class, Misspelt::new, bean -> bean.setLazyInit(true))
                .run(context -> {
                    Runnable bean = context.getBean("late", Runnable.class);
                    assertThatThrownBy(bean::run).isInstanceOf(InvalidConfigurationException.class);
                    assertThatThrownBy(bean::run).isInstanceOf(InvalidConfigurationException.class);
                });
    }

    @Test
    void aKeyThatCannotBeKnownInTimeStopsStartUp() {
        assertThat(Loaded.problems(RUNNER.withBean("later", Later.class)))
                .contains("Later.byAddress", "@Async", "returns a Mono", "returns a CompletableFuture")
                .doesNotContain("Later.byArgument");
    }

    @RateLimited(limit = "2/h")
    static class HandlerLookup {
        @GetMapping("/")
        void handle() {}

        void assist() {}
    }

    @RateLimited(limit = "2/h")
    static class Idle {
        void assist() {}
    }

    static class Misspelt implements Runnable {
        @RateLimited("shraed")
        @Override
        public void run() {}
    }

    public static class Later {
        @Async
        @RateLimited(limit = "1/h", key = "ip")
        public void byAddress() {}

        @Async
        @RateLimited(limit = "1/h", key = "#to")
        public void byArgument(String to) {}

        @RateLimited(limit = "1/h", key = "@later.mono()", plan = "@later.future()", plans = "pro: 2/h")
        public void byBean() {}

        public Mono<String> mono() {
            return Mono.just("a");
        }

        public CompletableFuture<String> future() {
            return mono().toFuture();
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @RateLimited(limit = "1/h", key = "#p0")
    @interface PerFirstArgument {
        @AliasFor(annotation = RateLimited.class)
        String limit();
    }

    static class Methods {

        @RateLimited(limit = "${mail.limit}")
        public void placeholder() {}

        @RateLimited(limit = "${unset:4/h}")
        public void defaulted() {}

        @RateLimited("shared")
        public void named() {}

        @RateLimited("${mail.policy}")
        public void namedByPlaceholder() {}

        @PerFirstArgument(limit = "5/h")
        public void composed(String who) {}

        @RateLimited(limit = "3/h", key = "global")
        @RateLimited(limit = "2/h", key = "#who")
        public void repeated(String who) {}

        @RateLimited(limit = "1/h")
        public void overloaded(int number) {}

        @RateLimited(limit = "1/h")
        public void overloaded(String text) {}

        @RateLimited(limit = "1/h", key = "#apiKey", plan = "@accounts.planOf(key)", plans = "pro: 6/h, 60/d")
        public void planned(String apiKey) {}

        public void callsItself() {
            placeholder();
        }
    }

    @RateLimited(limit = "2/h")
    static class Whole {

        public void one() {}

        public void other() {}

        @RateLimited(limit = "5/h")
        public void own() {}
    }

    @RateLimited(limit = "2/h")
    public interface Sender<T> {

        void ping();

        @RateLimited(limit = "1/h", key = "#to")
        void send(T to);
    }

    static class Mailer implements Sender<String> {

        @Override
        public void ping() {}

        /** The expression uses the interface's name for the argument. */
        @Override
        public void send(String address) {}
    }
}
