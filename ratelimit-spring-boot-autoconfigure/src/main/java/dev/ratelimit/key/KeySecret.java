package dev.ratelimit.key;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Keys a digest with HMAC-SHA256, so that nobody without the secret can test a guess against it. */
public final class KeySecret {

    private static final String ALGORITHM = "HmacSHA256";

    private final ThreadLocal<Mac> macs;

    public KeySecret(String secret) {
        SecretKeySpec key = new SecretKeySpec(secret.getBytes(StandardCharsets.UTF_8), ALGORITHM);
        macs = ThreadLocal.withInitial(() -> {
            try {
                Mac mac = Mac.getInstance(ALGORITHM);
                mac.init(key);
                return mac;
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        });
    }

    KeyDigest applyTo(KeyDigest plain) {
        ByteBuffer keyed = ByteBuffer.wrap(macs.get().doFinal(plain.encoded()));
        return new KeyDigest(keyed.getLong(), keyed.getLong());
    }
}
