package dev.ratelimit.override;

import dev.ratelimit.store.Key;
import org.jspecify.annotations.Nullable;

/** What an override applies to: one caller of a policy or, with no key, the policy itself. */
public record Target(String policy, @Nullable Key key) {

    @Override
    public String toString() {
        return "policy '" + policy + "'" + (key == null ? "" : ", key id:" + key);
    }
}
