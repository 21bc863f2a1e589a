package dev.ratelimit.store.redis;

import dev.ratelimit.store.DeadlineTimer;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.IOUtils;
import redis.clients.jedis.util.RedisInputStream;
import redis.clients.jedis.util.RedisOutputStream;

/**
 * An open connection to one server, in Jedis's implementation of the protocol. It never reconnects, and so never
 * replays. One thread may write while another reads.
 */
final class Connection {

    /** How often a thread that waits for a reply asks itself whether it still should. */
    private static final int PATIENCE_MILLIS = 10;

    private static final int BUFFER_BYTES = 32 * 1024;

    /** The send buffer's size limits how many calls can be unanswered. The system may grant a little less. */
    private static final int WANTED_SEND_BUFFER = 256 * 1024;

    private final Socket socket;
    private final RedisInputStream in;
    private final RedisOutputStream out;
    private final int writableBytes;

    /** Belongs to the thread that reads. */
    private BooleanSupplier givesUp = () -> false;

    Connection(Socket socket) throws IOException {
        socket.setSoTimeout(PATIENCE_MILLIS);
        socket.setSendBufferSize(WANTED_SEND_BUFFER);
        this.socket = socket;
        this.writableBytes = socket.getSendBufferSize();
        this.in = new RedisInputStream(new PatientInput(socket.getInputStream()), BUFFER_BYTES);
        this.out = new RedisOutputStream(socket.getOutputStream(), BUFFER_BYTES);
    }

    /** Each word is text or bytes. */
    static CommandArguments command(Protocol.Command name, Object... words) {
        return new CommandArguments(name).addObjects(words);
    }

    static String text(@Nullable Object reply) {
        return reply instanceof byte[] bytes ? new String(bytes, StandardCharsets.UTF_8) : Objects.toString(reply, "");
    }

    /** So much can be unanswered, and a write still does not block. */
    int writableBytes() {
        return writableBytes;
    }

    /** It leaves with the next {@link #flush}. */
    void write(CommandArguments command) {
        Protocol.sendCommand(out, command);
    }

    void flush() {
        try {
            out.flush();
        } catch (IOException e) {
            throw new JedisConnectionException(e);
        }
    }

    /** Waits for a reply to begin. False if it gave up first, which does the connection no harm. */
    boolean awaitReply(BooleanSupplier giveUp) {
        givesUp = giveUp;
        try {
            var unused = in.peek((byte) 0);
            return true;
        } catch (JedisConnectionException failure) {
            if (failure.getCause() instanceof SocketTimeoutException) {
                return false;
            }
            throw failure;
        }
    }

    /** The reply that has begun. An error reply is returned, as a {@link JedisDataException}. */
    @Nullable
    Object read() {
        try {
            return Protocol.read(in);
        } catch (JedisDataException errorReply) {
            return errorReply;
        }
    }

    /** One round trip, on a connection that has nothing else in flight. It throws an error reply. */
    @Nullable
    Object call(CommandArguments command, DeadlineTimer timer, long deadline) {
        write(command);
        flush();
        if (!awaitReply(() -> timer.isPast(deadline))) {
            throw new JedisConnectionException(timer.timeout());
        }
        return Protocol.read(in);
    }

    /** Whether Redis has sent something that no thread has read yet. */
    boolean hasReply() {
        try {
            return in.available() > 0;
        } catch (IOException closed) {
            return true;
        }
    }

    void close() {
        IOUtils.closeQuietly(socket);
    }

    private final class PatientInput extends FilterInputStream {

        PatientInput(InputStream input) {
            super(input);
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            while (true) {
                try {
                    return super.read(bytes, offset, length);
                } catch (SocketTimeoutException nothingYet) {
                    if (givesUp.getAsBoolean()) {
                        throw nothingYet;
                    }
                }
            }
        }
    }
}
