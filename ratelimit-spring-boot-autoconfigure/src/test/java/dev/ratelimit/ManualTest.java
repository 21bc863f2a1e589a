package dev.ratelimit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.config.RateLimitAutoConfiguration;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;

/** Loads each YAML example in the manual, compiles each Java one, and follows each link. */
class ManualTest {

    private static final Pattern LINK = Pattern.compile("]\\((?!http)([^)#]*)(?:#([^)]+))?\\)");

    private static Stream<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.list(Path.of("../docs"))) {
            return Stream.concat(
                    Stream.of(Path.of("../README.md"), Path.of("../CHANGELOG.md")),
                    docs.filter(page -> page.toString().endsWith(".md")).sorted().toList().stream());
        }
    }

    private static List<Named<String>> examples(String language) throws IOException {
        List<Named<String>> examples = new ArrayList<>();
        for (Path page : pages().toList()) {
            Pattern.compile("(?s)```" + language + "\n(.*?) *```")
                    .matcher(Files.readString(page))
                    .results()
                    .forEach(block -> examples.add(Named.of(
                            page + ": " + block.group(1).lines().findFirst().orElseThrow(), block.group(1))));
        }
        return examples;
    }

    static List<Named<String>> yaml() throws IOException {
        return examples("yaml");
    }

    static List<Named<String>> java() throws IOException {
        return examples("java");
    }

    @ParameterizedTest
    @MethodSource("yaml")
    void aYamlExampleLoads(String yaml) throws IOException {
        PropertySource<?> example = new YamlPropertySourceLoader()
                .load("example", new ByteArrayResource(yaml.getBytes(UTF_8)))
                .get(0);
        assertThat(((EnumerablePropertySource<?>) example).getPropertyNames())
                .allMatch(name -> name.matches("(ratelimit|spring|server|management)\\..*"));

        new ApplicationContextRunner()
                .withInitializer(
                        context -> context.getEnvironment().getPropertySources().addLast(example))
                .withPropertyValues("ratelimit.store=memory", "REGION=tokyo")
                .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
                .withBean("contracts", LimitProvider.class, () -> (policy, key) -> null)
                .withBean("accounts", Plans.class)
                .run(context -> assertThat(context).hasNotFailed().hasSingleBean(RateLimiter.class));
    }

    public static class Plans {
        public String planOf(String key) {
            return null;
        }
    }

    /** An example is members of a class or statements of a method. {@code manual/Example.java} has the names that they take as given. */
    @ParameterizedTest
    @MethodSource("java")
    void aJavaExampleCompiles(String example, @TempDir Path directory) throws IOException {
        Map<Boolean, String> lines = example.replace("{ … }", "{ throw null; }")
                .replace("= …;", "= null;")
                .lines()
                .collect(Collectors.partitioningBy(line -> line.startsWith("import "), Collectors.joining("\n")));
        String code = lines.get(false).strip();
        String source = lines.get(true)
                + new ClassPathResource("manual/Example.java")
                        .getContentAsString(UTF_8)
                        .replace(code.startsWith("@") ? "/* members */" : "/* statements */", code);
        Path file = Files.writeString(directory.resolve("Example.java"), source);
        ByteArrayOutputStream errors = new ByteArrayOutputStream();

        int status = ToolProvider.getSystemJavaCompiler()
                .run(
                        null,
                        errors,
                        errors,
                        "-proc:none",
                        "-encoding",
                        "UTF-8",
                        "-cp",
                        System.getProperty("java.class.path"),
                        file.toString());

        assertThat(status).as(errors.toString(UTF_8)).isZero();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLinkLeadsSomewhere(Path page) throws IOException {
        for (MatchResult link : LINK.matcher(Files.readString(page)).results().toList()) {
            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
            assertThat(target).exists();
            if (link.group(2) != null) {
                assertThat(Files.readAllLines(target))
                        .filteredOn(line -> line.startsWith("#"))
                        .map(heading -> heading.toLowerCase(Locale.ROOT)
                                .replaceAll("^#+ |[^\\w -]", "")
                                .replace(' ', '-'))
                        .contains(link.group(2));
            }
        }
    }
}
