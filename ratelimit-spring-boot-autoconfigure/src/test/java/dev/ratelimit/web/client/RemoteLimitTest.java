package dev.ratelimit.web.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.HttpHeaders;

class RemoteLimitTest {

    private static final long NOW = Instant.parse("2030-01-01T12:00:00Z").toEpochMilli();

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            RateLimit: "day";r=0;t=50                                                                  | 50000
            RateLimit: "minute";r=5;t=9, "day";r=0;pk=:YQ==:;t=70                                      | 70000
            RateLimit: limit=10, remaining=0, reset=5                                                  | 5000
            RateLimit-Remaining: 0 & RateLimit-Reset: 7                                                | 7000
            X-RateLimit-Remaining: 0 & X-RateLimit-Reset: 1.5                                          | 1500
            X-RateLimit-Remaining: 0.0 & X-RateLimit-Reset: 1893499230                                 | 30000
            X-Rate-Limit-Remaining: 0 & X-Rate-Limit-Reset: 1893499200250                              | 250
            X-RateLimit-Remaining: 0 & X-RateLimit-Reset: 1893499230 & Date: Tue, 01 Jan 2030 11:59:00 GMT | 90000
            X-RateLimit-Remaining: 0 & X-RateLimit-Reset: Tue, 01 Jan 2030 12:00:30 GMT                | 30000
            x-ratelimit-remaining-tokens: 0 & x-ratelimit-reset-tokens: 6m0s                           | 360000
            x-ratelimit-remaining-requests: 0 & x-ratelimit-reset-requests: 20ms                       | 20
            x-ratelimit-remaining-requests: 0 & x-ratelimit-reset-requests: 2m59.56s                   | 179560
            anthropic-ratelimit-tokens-remaining: 0 & anthropic-ratelimit-tokens-reset: 2030-01-01T12:01:00Z | 60000
            X-RateLimit-Remaining: 1 & X-RateLimit-Reset: 5                                            | 0
            X-RateLimit-Remaining: -1 & X-RateLimit-Reset: 5                                           | 0
            X-RateLimit-Remaining: 0                                                                   | 0
            X-RateLimit-Remaining: 0 & X-RateLimit-Reset: soon                                         | 0
            X-RateLimit-Remaining: 0 & X-RateLimit-Reset: 1000000001                                   | 0
            X-RateLimit-Remaining: 0 & X-RateLimit-Reset: 999999999                                    | 0
            X-RateLimit-Remaining: 0 & X-RateLimit-Reset: 99999999999999999999999                      | 0
            X-RateLimit-Remaining: 0 & X-RateLimit-Reset: +999999999-01-01T00:00:00Z                   | 0
            RateLimit: "day";r=0                                                                       | 0
            """)
    void aSpentLimitLastsUntilItsResetAndNonsenseIsIgnored(String lines, long millis) {
        HttpHeaders headers = new HttpHeaders();
        for (String line : lines.split(" & ", -1)) {
            headers.add(line.substring(0, line.indexOf(':')), line.substring(line.indexOf(':') + 2));
        }

        assertThat(RemoteLimit.of(headers, NOW).stream()
                        .filter(limit -> limit.isSpent(0, 1))
                        .mapToLong(limit -> limit.reset().toMillis())
                        .sum())
                .isEqualTo(millis);
    }

    @Test
    void callsInFlightCountAgainstWhatIsLeftOfCallsButNotOfTokens() {
        Duration reset = Duration.ofSeconds(1);

        assertThat(new RemoteLimit(100, 4, reset, true).isSpent(2, 2)).isTrue();
        assertThat(new RemoteLimit(100, 5, reset, true).isSpent(2, 2)).isFalse();
        assertThat(new RemoteLimit(100, 4, reset, false).isSpent(2, 2)).isFalse();
    }
}
