package dev.ratelimit.testservers;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;

/**
 * A self-signed certificate, by default for {@code localhost} and {@code 127.0.0.1}, made by the JDK's keytool.
 *
 * @param pem the certificate, which a client must trust
 * @param privateKeyPem its key
 * @param keyStore both as PKCS #12, under {@link #PASSWORD}; it also serves as a trust store
 */
public record Certificate(Path pem, Path privateKeyPem, Path keyStore) {

    public static final String PASSWORD = "changeit";

    private static final String ALIAS = "localhost";

    /** One for other names, in keytool's form: {@code dns:localhost,ip:127.0.0.1}. */
    public static Certificate naming(String names) {
        return createIn(new Workspace(), names);
    }

    static Certificate createIn(Workspace workspace) {
        return createIn(workspace, "dns:localhost,ip:" + FreePort.HOST);
    }

    private static Certificate createIn(Workspace workspace, String names) {
        Path keyStore = workspace.directory().resolve("localhost.p12");
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        List<String> command = new ArrayList<>(List.of(keytool, "-genkeypair", "-keyalg", "EC", "-alias", ALIAS));
        command.addAll(List.of("-dname", "CN=localhost", "-ext", "san=" + names));
        command.addAll(List.of("-keystore", keyStore.toString(), "-storepass", PASSWORD));
        workspace.run(command);
        try {
            KeyStore store = KeyStore.getInstance(keyStore.toFile(), PASSWORD.toCharArray());
            byte[] certificate = store.getCertificate(ALIAS).getEncoded();
            byte[] key = store.getKey(ALIAS, PASSWORD.toCharArray()).getEncoded();
            return new Certificate(
                    workspace.write("localhost.crt", asPem("CERTIFICATE", certificate)),
                    workspace.write("localhost.key", asPem("PRIVATE KEY", key)),
                    keyStore);
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException("Cannot read " + keyStore, e);
        }
    }

    private static String asPem(String label, byte[] der) {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
        return "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n";
    }
}
