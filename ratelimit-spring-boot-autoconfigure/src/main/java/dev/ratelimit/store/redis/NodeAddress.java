package dev.ratelimit.store.redis;

import java.util.List;

/** Where a server is. */
public record NodeAddress(String host, int port) {

    /** From a reply that begins with a host and a port. A node leaves out a host that is the same as its own. */
    static NodeAddress in(List<?> reply, String ownHost) {
        String host = Connection.text(reply.get(0));
        return new NodeAddress(host.isEmpty() ? ownHost : host, Integer.parseInt(Connection.text(reply.get(1))));
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
