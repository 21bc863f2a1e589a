package dev.ratelimit.store.redis;

import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a Sentinel or a cluster's node says that a server is. */
record NodeAddress(String host, int port) {

    /** From a reply that begins with a host and a port. A node leaves out a host that is the same as its own. */
    static NodeAddress in(List<?> reply, String ownHost) {
        String host = text(reply.get(0));
        return new NodeAddress(host.isEmpty() ? ownHost : host, Integer.parseInt(text(reply.get(1))));
    }

    private static String text(@Nullable Object item) {
        if (item instanceof byte[] bytes) {
            return new String(bytes, StandardCharsets.UTF_8);
        }
        return item == null ? "" : item.toString();
    }
}
