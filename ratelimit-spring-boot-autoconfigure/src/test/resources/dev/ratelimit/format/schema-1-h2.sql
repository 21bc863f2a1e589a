-- The schema of commit 8880e1e. Never edit it.
-- What each caller has used in each month or year. Times are in UTC.
CREATE TABLE IF NOT EXISTS ratelimit_usage (
    id VARCHAR(22) PRIMARY KEY,
    application VARCHAR(255) NOT NULL,
    policy VARCHAR(255) NOT NULL,
    key_digest VARCHAR(22) NOT NULL,
    caller VARCHAR(255) NOT NULL,
    period_unit VARCHAR(5) NOT NULL,
    period_start TIMESTAMP NOT NULL,
    period_end TIMESTAMP NOT NULL,
    allowance BIGINT,
    used BIGINT NOT NULL,
    credits BIGINT NOT NULL
);
CREATE INDEX IF NOT EXISTS ratelimit_usage_key ON ratelimit_usage (key_digest);
CREATE INDEX IF NOT EXISTS ratelimit_usage_end ON ratelimit_usage (application, period_end);

-- Counters, credits, grants and bans. Times are in microseconds since 1970.
CREATE TABLE IF NOT EXISTS ratelimit_state (
    id VARCHAR(22) PRIMARY KEY,
    content VARBINARY NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX IF NOT EXISTS ratelimit_state_expiry ON ratelimit_state (expires_at);

-- What instances tell each other.
CREATE TABLE IF NOT EXISTS ratelimit_message (
    id VARCHAR(22) PRIMARY KEY,
    topic VARCHAR(22) NOT NULL,
    sequence_number BIGINT NOT NULL,
    subject VARBINARY NOT NULL,
    content VARBINARY NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX IF NOT EXISTS ratelimit_message_order ON ratelimit_message (topic, sequence_number);
CREATE INDEX IF NOT EXISTS ratelimit_message_expiry ON ratelimit_message (expires_at);

CREATE TABLE IF NOT EXISTS ratelimit_schema (
    version INT PRIMARY KEY
);
INSERT INTO ratelimit_schema (version) VALUES (1);
