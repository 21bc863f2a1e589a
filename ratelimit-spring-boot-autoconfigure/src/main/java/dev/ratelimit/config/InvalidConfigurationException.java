package dev.ratelimit.config;

import java.util.List;
import java.util.stream.Collectors;

/** The limits would not do what their configuration says. */
final class InvalidConfigurationException extends RuntimeException {

    private static final long serialVersionUID = 1;

    InvalidConfigurationException(List<String> problems) {
        super("The rate limit configuration has " + (problems.size() == 1 ? "a problem" : problems.size() + " problems")
                + ":" + problems.stream().map(problem -> "\n  - " + problem).collect(Collectors.joining()));
    }
}
