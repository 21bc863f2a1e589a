package dev.ratelimit.aot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.proxies;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.ratelimit.RateLimited;
import dev.ratelimit.config.PolicyProperties;
import dev.ratelimit.config.RateLimitAutoConfiguration;
import dev.ratelimit.config.RateLimitProperties;
import dev.ratelimit.expression.ExpressionRoot;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.javapoet.ClassName;
import org.springframework.test.util.ReflectionTestUtils;

/** The hints that Spring's ahead-of-time processing collects for an application with one limited bean. */
class RuntimeHintsTest {

    private static final RuntimeHints hints = new RuntimeHints();

    record Order(String customer) {}

    static class Checkout {

        @RateLimited(limit = "1/s", key = "#order.customer", fallback = "later")
        public String place(Order order) {
            return "placed";
        }

        @SuppressWarnings("UnusedMethod")
        private String later(Order order) {
            return "later, " + order.customer();
        }
    }

    @BeforeAll
    static void process() {
        try (AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            context.register(RateLimitAutoConfiguration.class, Checkout.class);
            NameGenerator names = new NameGenerator(ClassName.get(RuntimeHintsTest.class));
            new ApplicationContextAotGenerator()
                    .processAheadOfTime(
                            context, new DefaultGenerationContext(names, new InMemoryGeneratedFiles(), hints));
        }
    }

    @Test
    void everyScriptAndPageFileIsKept() throws IOException {
        Path root = Path.of("src/main/resources");
        try (Stream<Path> files = Files.walk(root.resolve("dev"))) {
            assertThat(files.filter(Files::isRegularFile)
                            .map(file -> root.relativize(file).toString().replace('\\', '/'))
                            .filter(name -> !name.startsWith("dev/ratelimit/test/")))
                    .isNotEmpty()
                    .allMatch(name -> resource().forResource(name).test(hints));
        }
    }

    @Test
    void expressionsCanReadTheirRootAndArgumentsAndFallbacksCanBeCalled() {
        assertThat(hints)
                .matches(reflection().onMethodInvocation(ExpressionRoot.class, "getIp"))
                .matches(reflection().onMethodInvocation(ExpressionRoot.class, "header"))
                .matches(reflection().onMethodInvocation(Order.class, "customer"))
                .matches(reflection().onMethodInvocation(Checkout.class, "later"));
    }

    @Test
    void thePropertiesCanBeBoundAndTheReportsWritten() throws ClassNotFoundException {
        Stream<Class<?>> records = Stream.of(
                        new Class<?>[] {RateLimitProperties.class, PolicyProperties.class},
                        RateLimitProperties.class.getDeclaredClasses(),
                        PolicyProperties.class.getDeclaredClasses(),
                        Class.forName("dev.ratelimit.actuate.Report").getDeclaredClasses())
                .flatMap(Stream::of)
                .filter(Class::isRecord);

        assertThat(records).hasSizeGreaterThan(10).allSatisfy(type -> {
            assertThat(hints).matches(reflection().onConstructorInvocation(type.getDeclaredConstructors()[0]));
            for (RecordComponent component : type.getRecordComponents()) {
                assertThat(hints).matches(reflection().onMethodInvocation(component.getAccessor()));
            }
        });
    }

    @Test
    void aSessionCanBeWrapped() {
        assertThat(hints).matches(proxies().forInterfaces(AopProxyUtils.completeJdkProxyInterfaces(HttpSession.class)));
    }

    @Test
    void caffeineCanLoadTheClassesOfEachKindOfCacheThatIsUsed() {
        List<Cache<String, String>> caches = List.of(
                Caffeine.newBuilder().maximumSize(1).build(),
                Caffeine.newBuilder()
                        .maximumSize(1)
                        .expireAfterWrite(Duration.ofHours(1))
                        .build(),
                Caffeine.newBuilder()
                        .maximumWeight(9)
                        .weigher((key, value) -> 1)
                        .build());
        for (Cache<String, String> cache : caches) {
            cache.put("key", "value");
            Map<?, ?> entries = (Map<?, ?>) ReflectionTestUtils.getField(cache.asMap(), "data");
            for (Object generated :
                    List.of(cache.asMap(), entries.values().iterator().next())) {
                assertThat(generated.getClass().getDeclaredConstructors())
                        .allMatch(each ->
                                reflection().onConstructorInvocation(each).test(hints));
                assertThat(generated.getClass().getDeclaredFields())
                        .allMatch(each -> reflection().onFieldAccess(each).test(hints));
            }
        }
    }
}
