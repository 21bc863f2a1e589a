package dev.ratelimit.web.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.HttpHeaders;

class RetryAfterTest {

    private static final long NOW = Instant.parse("2030-01-01T12:00:00Z").toEpochMilli();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            120                            |                               | 120
            0                              |                               | 0
            2.5                            |                               | 3
            99999999999999999999999        |                               | 3600
            Tue, 01 Jan 2030 12:00:30 GMT  |                               | 30
            Tue, 01 Jan 2030 12:00:30 GMT  | Tue, 01 Jan 2030 11:59:00 GMT | 90
            Tue, 01 Jan 2030 12:00:30 GMT  | yesterday                     | 30
            Tue, 01 Jan 2030 11:00:00 GMT  |                               | 0
            Wed, 01 Jan 2031 12:00:00 GMT  |                               | 3600
            -5                             |                               | 1
            soon                           |                               | 1
                                           |                               | 1
            """)
    void theWaitIsReadAsSecondsOrAsADate(String retryAfter, String date, long seconds) {
        HttpHeaders headers = new HttpHeaders();
        headers.set(HttpHeaders.RETRY_AFTER, retryAfter);
        headers.set(HttpHeaders.DATE, date);

        assertThat(RetryAfter.of(headers, NOW).orElse(RetryAfter.UNSTATED)).isEqualTo(Duration.ofSeconds(seconds));
    }
}
