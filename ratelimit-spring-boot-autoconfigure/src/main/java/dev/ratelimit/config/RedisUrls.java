package dev.ratelimit.config;

import io.lettuce.core.RedisURI;
import io.lettuce.core.internal.HostAndPort;
import java.net.URI;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import org.springframework.util.Assert;

/** Reads a Redis URL as Lettuce does, but refuses what Lettuce would take for a strange host, and then log. */
final class RedisUrls {

    private static final Pattern HOST = Pattern.compile("[\\w.-]+|\\[?(\\p{XDigit}*:){2,}[\\w.%]*]?");

    private RedisUrls() {}

    /** What it throws may quote the password. */
    static RedisURI parse(String text) {
        int scheme = Math.max(0, text.indexOf("://"));
        URI url = URI.create((text.substring(0, scheme).toLowerCase(Locale.ROOT) + text.substring(scheme)).strip());
        // A bare # or ? in a password ends the address early, and makes a host of what came before.
        String rest = Objects.toString(url.getRawQuery(), "") + Objects.toString(url.getRawFragment(), "");
        Assert.doesNotContain(rest, "@", "The password is not encoded");
        RedisURI uri = RedisURI.create(url);
        if (uri.getHost() != null && url.getHost() == null) {
            // To java.net.URI a name with an underscore is no host, so the port is still part of it.
            HostAndPort address = HostAndPort.parse(uri.getHost());
            uri.setHost(address.getHostText());
            uri.setPort(address.hasPort() ? address.getPort() : RedisURI.DEFAULT_REDIS_PORT);
        }
        Assert.isTrue(uri.getHost() == null || isHost(uri.getHost()), "Not a host");
        return uri;
    }

    static boolean isHost(String text) {
        return HOST.matcher(text).matches();
    }
}
