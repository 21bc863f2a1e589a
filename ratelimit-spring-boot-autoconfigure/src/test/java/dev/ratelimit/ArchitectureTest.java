package dev.ratelimit;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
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

    @Test
    void theCoreIsPlainJavaAndEachLayerKnowsOnlyThoseBelow() {
        usesOnly("dev.ratelimit");
        usesOnly("dev.ratelimit.policy");
        usesOnly("dev.ratelimit.store", "dev.ratelimit.policy", "com.github.benmanes..");
        usesOnly("dev.ratelimit.store.memory", "dev.ratelimit.store", "dev.ratelimit.policy", "com.github.benmanes..");
        usesOnly(
                "dev.ratelimit.engine",
                "dev.ratelimit",
                "dev.ratelimit.store",
                "dev.ratelimit.policy",
                "com.github.benmanes..");
    }

    @Test
    void eachOptionalLibraryStaysInItsAdapters() {
        confined("io.lettuce..", "..store.redis", "..config");
        confined("io.micrometer..", "..actuate..", "..autoconfigure");
        confined("jakarta.servlet..", "..web.servlet", "..web.gateway", "..autoconfigure");
        confined(
                "org.springframework.security..",
                "dev.ratelimit.security",
                "..web.servlet",
                "..web.reactive",
                "..autoconfigure");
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
    void nothingDependsOnTheWiring() {
        confined("dev.ratelimit.autoconfigure", "dev.ratelimit.autoconfigure");
    }

    @Test
    void namesSayWhatAClassIs() {
        noClasses().should().haveNameMatching(".*(Utils?|Helper|Manager|Impl)").check(LIBRARY);
    }

    @Test
    void everyPackageIsNullMarked() {
        assertThat(LIBRARY).allMatch(type -> type.getPackage().isAnnotatedWith(NullMarked.class));
    }

    private static void usesOnly(String layer, String... others) {
        String[] allowed = Stream.concat(Stream.of(layer, "java..", "org.jspecify..", ""), Stream.of(others))
                .toArray(String[]::new);
        classes()
                .that()
                .resideInAPackage(layer)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(allowed)
                .check(LIBRARY);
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
