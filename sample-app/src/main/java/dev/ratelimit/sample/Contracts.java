package dev.ratelimit.sample;

import dev.ratelimit.LimitProvider;
import dev.ratelimit.Limits;
import java.time.OffsetDateTime;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

/** Each customer's negotiated limits, from the database. The limiter caches them. */
@Repository
class Contracts implements LimitProvider {

    private final JdbcClient database;

    Contracts(JdbcClient database) {
        this.database = database;
    }

    @Override
    public @Nullable Limits find(String policy, String apiKey) {
        return database.sql("select limits, subscribed_at from contracts where api_key = ?")
                .param(apiKey)
                .query((row, number) -> Limits.of(row.getString("limits"))
                        .renewingFrom(row.getObject("subscribed_at", OffsetDateTime.class)
                                .toInstant()))
                .optional()
                .orElse(null);
    }

    /** False if there is no such customer. */
    boolean change(String apiKey, String limits) {
        return database.sql("update contracts set limits = ? where api_key = ?")
                        .params(limits, apiKey)
                        .update()
                > 0;
    }
}
