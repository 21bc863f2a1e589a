package dev.ratelimit;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final JavaClasses LIBRARY = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("testservers"))
            .importPackages("dev.ratelimit");

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.ratelimit.(**)").should().beFreeOfCycles().check(LIBRARY);
    }

    /** Each package, and the library's other packages that it may use. The API is the empty name. */
    private static final Map<String, List<String>> LAYERS = Map.ofEntries(
            layer(""),
            layer("client", ""),
            layer("key"),
            layer("policy"),
            layer("overload"),
            layer("expression", "key"),
            layer("security", "expression"),
            layer("store", "key", "policy"),
            layer("store.redis", "key", "policy", "store"),
            layer("store.jdbc", "key", "policy", "store"),
            layer("engine", "", "expression", "key", "overload", "policy", "store"),
            layer("sync", "engine", "key", "policy", "store", "store.jdbc", "store.redis"),
            layer("aop", "", "engine", "expression", "key", "policy", "security", "store"),
            layer(
                    "config",
                    "",
                    "aop",
                    "engine",
                    "expression",
                    "key",
                    "policy",
                    "store",
                    "store.jdbc",
                    "store.redis",
                    "sync"),
            layer("web", "", "aop", "client", "config", "engine", "expression", "key", "policy", "security", "store"),
            layer("web.servlet", "", "aop", "config", "engine", "expression", "key", "security", "web"),
            layer("web.reactive", "", "aop", "config", "engine", "expression", "key", "policy", "security", "web"),
            layer("web.gateway", "", "config", "engine", "expression", "key", "web", "web.reactive"),
            layer("web.client", "", "aop", "client", "config", "engine", "expression", "key", "policy", "store"),
            layer(
                    "integration.ai",
                    "",
                    "aop",
                    "client",
                    "config",
                    "engine",
                    "expression",
                    "key",
                    "policy",
                    "store",
                    "web.client"),
            layer("integration.async", "aop", "expression"),
            layer("integration.kafka", "", "aop", "config", "engine", "store"),
            layer("integration.socket", "aop", "engine", "expression", "key"),
            layer("integration.stomp", "", "aop", "config", "engine", "expression", "security", "web"),
            layer("integration.graphql", "", "aop", "config", "engine", "expression", "security", "web"),
            layer("integration.openapi", "", "aop", "config", "engine", "policy", "web"),
            layer(
                    "actuate",
                    "",
                    "config",
                    "engine",
                    "expression",
                    "key",
                    "overload",
                    "policy",
                    "store",
                    "store.redis",
                    "sync",
                    "web"),
            layer("test", "", "config", "engine", "store", "web", "web.client", "web.reactive", "web.servlet"),
            layer("aot", "", "aop", "config", "expression"),
            layer("compat", "config", "engine", "store"));

    @Test
    void everyPackageUsesOnlyTheLayersListedForIt() {
        assertThat(LIBRARY.stream().map(JavaClass::getPackageName).distinct())
                .containsExactlyInAnyOrderElementsOf(LAYERS.keySet());
        LAYERS.forEach((name, allowed) -> noClasses()
                .that()
                .resideInAPackage(name)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(LAYERS.keySet().stream()
                        .filter(other -> !other.equals(name) && !allowed.contains(other))
                        .toArray(String[]::new))
                .check(LIBRARY));
    }

    @Test
    void theCoreTakesNoSpring() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "dev.ratelimit", "..key", "..policy", "..overload", "..expression", "..store", "..engine")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.springframework..")
                .check(LIBRARY);
    }

    @Test
    void eachOptionalLibraryStaysInItsAdapters() {
        confined("io.lettuce..", "..config");
        confined("io.netty..", "..config", "..web.reactive");
        confined("redis.clients..", "..store.redis", "..config");
        confined("org.springframework.jdbc..", "..store.jdbc");
        confined("org.springframework.ai..", "..integration.ai", "dev.ratelimit.client");
        confined("com.zaxxer..", "..config");
        confined("org.springdoc..", "..openapi");
        confined("io.micrometer.core..", "..actuate");
        confined("io.micrometer.observation..", "..actuate", "..web..");
        confined("jakarta.servlet..", "..web.servlet", "..web.gateway", "..socket", "..test");
        confined("io.micrometer.context..", "..graphql");
        confined("org.springframework.web.socket..", "..socket", "..stomp");
        confined("org.springframework.messaging..", "..stomp");
        confined("org.springframework.graphql..", "..graphql");
        confined("org.springframework.kafka..", "..integration.kafka");
        confined("org.springframework.security..", "dev.ratelimit.security", "..web.servlet");
    }

    @Test
    void nothingNeedsJacksonWhoseVersionDiffersBetweenBootLines() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("com.fasterxml..", "tools.jackson..")
                .check(LIBRARY);
    }

    @Test
    void namesSayWhatAClassIs() {
        noClasses().should().haveNameMatching(".*(Utils?|Helper|Manager|Impl)").check(LIBRARY);
    }

    @Test
    void everyPackageIsNullMarked() {
        assertThat(LIBRARY).allMatch(type -> type.getPackage().isAnnotatedWith(NullMarked.class));
    }

    private static Map.Entry<String, List<String>> layer(String name, String... allowed) {
        UnaryOperator<String> qualified = each -> each.isEmpty() ? "dev.ratelimit" : "dev.ratelimit." + each;
        return Map.entry(
                qualified.apply(name), Stream.of(allowed).map(qualified).toList());
    }

    private static void confined(String library, String... users) {
        noClasses()
                .that()
                .resideOutsideOfPackages(users)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(LIBRARY);
    }
}
