package dev.ratelimit.testservers;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** A PostgreSQL or MariaDB server on loopback, with its default durability and files of its own. */
public final class DatabaseServer implements AutoCloseable {

    private static final Map<String, DatabaseServer> shared = new ConcurrentHashMap<>();
    private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

    private final Workspace workspace = new Workspace();
    private final String data = workspace.directory().resolve("data").toString();
    private final int port = FreePort.reserve();
    private final String scheme;
    private List<String> command = List.of();

    private DatabaseServer(String scheme) {
        this.scheme = scheme;
    }

    /** The one that tests share, by the scheme of its URLs: {@code postgresql} or {@code mariadb}. */
    public static DatabaseServer shared(String scheme) {
        return shared.computeIfAbsent(scheme, DatabaseServer::start);
    }

    public static DatabaseServer start(String scheme) {
        boolean postgres = scheme.equals("postgresql");
        Path program = Installed.program(postgres ? "postgres" : "mariadbd");
        Path installer = Installed.program(postgres ? "initdb" : "mariadb-install-db");
        DatabaseServer server = new DatabaseServer(scheme);
        // The server's user is not root.
        server.workspace.openToAllUsers();
        if (postgres) {
            server.workspace.run(unprivileged(
                    installer,
                    "-D",
                    server.data,
                    "-U",
                    "root",
                    "-A",
                    "trust",
                    "-E",
                    "UTF8",
                    "--no-locale",
                    "--no-sync"));
            server.command = unprivileged(
                    program, "-D", server.data, "-p", String.valueOf(server.port), "-h", FreePort.HOST, "-k", "");
        } else {
            server.workspace.run(unprivileged(
                    installer,
                    "--no-defaults",
                    "--datadir=" + server.data,
                    "--auth-root-authentication-method=normal",
                    "--skip-test-db"));
            server.command = unprivileged(
                    program,
                    "--no-defaults",
                    "--datadir=" + server.data,
                    "--port=" + server.port,
                    "--bind-address=" + FreePort.HOST,
                    "--socket=" + server.data + "/socket");
        }
        server.restart();
        return server;
    }

    /** PostgreSQL refuses to run as root. */
    private static List<String> unprivileged(Path program, String... arguments) {
        List<String> words = new ArrayList<>();
        if (IS_ROOT) {
            words.add(Installed.program("setpriv").toString());
            words.addAll(List.of("--reuid=65534", "--regid=65534", "--clear-groups"));
        }
        words.add(program.toString());
        words.addAll(List.of(arguments));
        return words;
    }

    /** Returns once it takes connections. */
    public void restart() {
        Process[] process = {workspace.start(command)};
        Wait.until("The database listens on " + port, () -> {
            // It exits while the processes of a server that was killed are still there.
            process[0] = process[0].isAlive() ? process[0] : workspace.start(command);
            return execute("SELECT 1");
        });
    }

    private boolean execute(String sql) {
        try (Connection connection =
                        DriverManager.getConnection(url(port, scheme.equals("postgresql") ? "postgres" : "mysql"));
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
            return true;
        } catch (SQLException notYet) {
            return false;
        }
    }

    public void kill() {
        workspace.killProcesses();
    }

    public int port() {
        return port;
    }

    /** Returns the URL of a new, empty database. */
    public String createDatabase() {
        String name = "test_" + UUID.randomUUID().toString().substring(24);
        if (!execute("CREATE DATABASE " + name)) {
            throw new IllegalStateException("No database was created:\n" + workspace.output());
        }
        return url(port, name);
    }

    private String url(int serverPort, String database) {
        return "jdbc:" + scheme + "://" + FreePort.HOST + ":" + serverPort + "/" + database + "?user=root";
    }

    @Override
    public void close() {
        workspace.close();
    }
}
