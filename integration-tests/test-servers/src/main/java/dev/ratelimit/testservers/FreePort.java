package dev.ratelimit.testservers;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Loopback ports that stay ours while their server is down.
 *
 * <p>They lie below the range that the system gives to outgoing connections. Holding the UDP port of the same number
 * tells other builds on this machine that the TCP port is taken, and ends with this JVM however it ends.
 */
public final class FreePort {

    static final String HOST = "127.0.0.1";

    private static final int FIRST = 12_000;
    private static final int CLUSTER_BUS_OFFSET = 10_000;
    private static final int ATTEMPTS = 1000;
    private static final List<DatagramSocket> claims = new CopyOnWriteArrayList<>();

    private FreePort() {}

    /** A port that nothing listens on and that no other caller gets until this JVM exits. */
    public static int reserve() {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            int port = FIRST + ThreadLocalRandom.current().nextInt(CLUSTER_BUS_OFFSET);
            if (claim(port)) {
                return port;
            }
        }
        throw new IllegalStateException("No free loopback port in " + ATTEMPTS + " attempts");
    }

    private static boolean claim(int port) {
        try {
            InetAddress loopback = InetAddress.getLoopbackAddress();
            claims.add(new DatagramSocket(port, loopback));
            new ServerSocket(port, 1, loopback).close();
            new ServerSocket(port + CLUSTER_BUS_OFFSET, 1, loopback).close();
            return true;
        } catch (IOException taken) {
            return false;
        }
    }
}
