package dev.ratelimit.config;

import java.io.IOException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.UrlResource;
import org.springframework.util.ResourceUtils;

/**
 * Boot reads only the first file of a name on the class path, so the tests' {@code application.yml} hides the main one
 * and its policies. It comes after the other checks, to explain their problems, and never stops a start by itself.
 */
record HiddenFileCheck(Settings settings, @Nullable ClassLoader loader) implements ConfigurationCheck {

    private static final Log log = LogFactory.getLog(HiddenFileCheck.class);
    private static final List<String> FILES = List.of("application.properties", "application.yml", "application.yaml");

    @Override
    public void check(Problems problems) {
        for (String file : FILES) {
            if (hidesSettings(file)) {
                String cause = "It hides another " + file + " on the class path, whose ratelimit settings are not read."
                        + " Move the tests' file to src/test/resources/config/" + file
                        + ", where it adds to the main one.";
                if (problems.count() > 0) {
                    problems.add(file, null, cause);
                } else if (settings.properties().policies().isEmpty()) {
                    log.warn(file + ": " + cause);
                }
            }
        }
    }

    /** One in a jar is a library's, and is meant to be hidden. */
    private boolean hidesSettings(String file) {
        try {
            List<URL> copies = loader == null ? List.of() : Collections.list(loader.getResources(file));
            for (URL copy : copies) {
                if (!copy.getPath().equals(copies.get(0).getPath())
                        && ResourceUtils.isFileURL(copy)
                        && new UrlResource(copy)
                                .getContentAsString(StandardCharsets.ISO_8859_1)
                                .contains(RateLimitProperties.PREFIX)) {
                    return true;
                }
            }
            return false;
        } catch (IOException unreadable) {
            return false;
        }
    }
}
