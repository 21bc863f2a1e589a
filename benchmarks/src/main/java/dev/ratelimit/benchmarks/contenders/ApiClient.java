package dev.ratelimit.benchmarks.contenders;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/**
 * Calls the API on a loopback port. The JDK's clients would cost more than the server they measure, on the same cores,
 * and would hide a failed request by repeating it.
 */
public final class ApiClient implements Limiter {

    static final String USER_HEADER = "X-API-Key";
    static final String ADDRESS_HEADER = "X-Forwarded-For";

    private static final String CONTENT_LENGTH = "Content-Length: ";

    private final Deque<Connection> idle = new ConcurrentLinkedDeque<>();
    private final int port;
    private final String path;

    public ApiClient(int port) {
        this(port, Api.PATH);
    }

    ApiClient(int port, String path) {
        this.path = path;
        this.port = port;
    }

    String request(Caller caller) {
        return "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n"
                + USER_HEADER + ": " + caller.user() + "\r\n"
                + ADDRESS_HEADER + ": " + caller.address() + "\r\n\r\n";
    }

    int port() {
        return port;
    }

    /** True for 200 and false for 429; throws for anything else. */
    @Override
    public boolean admit(Caller caller) {
        Connection connection = idle.poll();
        try {
            connection = connection != null ? connection : Connection.open(port);
            boolean admitted = connection.exchange(request(caller));
            idle.push(connection);
            return admitted;
        } catch (IOException e) {
            if (connection != null) {
                connection.close();
            }
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        idle.forEach(Connection::close);
    }

    private record Connection(Socket socket, BufferedReader in) {

        static Connection open(int port) throws IOException {
            Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(10_000);
            return new Connection(socket, new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII)));
        }

        boolean exchange(String request) throws IOException {
            socket.getOutputStream().write(request.getBytes(US_ASCII));
            String status = line();
            long length = -1;
            for (String header = line(); !header.isEmpty(); header = line()) {
                if (header.startsWith(CONTENT_LENGTH)) {
                    length = Long.parseLong(header.substring(CONTENT_LENGTH.length()));
                }
            }
            boolean admitted = status.startsWith("HTTP/1.1 200");
            if (!admitted && !status.startsWith("HTTP/1.1 429")) {
                throw new IOException(status);
            }
            if (length < 0 || in.skip(length) != length) {
                throw new IOException("The body has no Content-Length, or falls short of it");
            }
            return admitted;
        }

        private String line() throws IOException {
            String line = in.readLine();
            if (line == null) {
                throw new EOFException("The server closed the connection");
            }
            return line;
        }

        void close() {
            try {
                socket.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
