-- The schema of commit 8880e1e. Never edit it.
-- What each caller has used in each month or year. Times are in UTC.
CREATE TABLE IF NOT EXISTS ratelimit_usage (
    id VARCHAR(22) CHARACTER SET ascii COLLATE ascii_bin PRIMARY KEY,
    application VARCHAR(255) NOT NULL,
    policy VARCHAR(255) NOT NULL,
    key_digest VARCHAR(22) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    caller VARCHAR(255) NOT NULL,
    period_unit VARCHAR(5) NOT NULL,
    period_start DATETIME NOT NULL,
    period_end DATETIME NOT NULL,
    allowance BIGINT,
    used BIGINT NOT NULL,
    credits BIGINT NOT NULL,
    INDEX ratelimit_usage_key (key_digest),
    INDEX ratelimit_usage_end (application, period_end)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Counters, credits, grants and bans. Times are in microseconds since 1970.
CREATE TABLE IF NOT EXISTS ratelimit_state (
    id VARCHAR(22) CHARACTER SET ascii COLLATE ascii_bin PRIMARY KEY,
    content LONGBLOB NOT NULL,
    expires_at BIGINT NOT NULL,
    INDEX ratelimit_state_expiry (expires_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- What instances tell each other.
CREATE TABLE IF NOT EXISTS ratelimit_message (
    id VARCHAR(22) CHARACTER SET ascii COLLATE ascii_bin PRIMARY KEY,
    topic VARCHAR(22) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    sequence_number BIGINT NOT NULL,
    subject LONGBLOB NOT NULL,
    content LONGBLOB NOT NULL,
    expires_at BIGINT NOT NULL,
    INDEX ratelimit_message_order (topic, sequence_number),
    INDEX ratelimit_message_expiry (expires_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ratelimit_schema (
    version INT PRIMARY KEY
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
INSERT INTO ratelimit_schema (version) VALUES (1);
