package dev.ratelimit.web.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.server.PathContainer;

class RequestTargetTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /a/b?c=/../d   | /a/b
            /a#/b          | /a
            ?a=b           | /
            *              | /
            //a///b        | /a/b //a///b
            /a/./x/../b    | /a/b /a/./x/../b
            /../../a       | /a /../../a
            /x/%2e%2E/a    | /a /x/%2e%2E/a
            /x/..;/a;v=1   | /a /x/..;/a;v=1
            /a/            | /a /a/
            /a/b/..        | /a /a/ /a/b/..
            /a%2Fb         | /a%2Fb /a/b
            /a\\b          | /a%5Cb /a/b /a\\b
            /%252e%252e/a  | /%252e%252e/a
            /a%3Bb         | /a%3Bb
            """)
    void aPathHasEachReadingThatABackEndMayGiveIt(String sent, String readings) {
        assertThat(RequestTarget.parse(sent).variants())
                .map(PathContainer::value)
                .containsExactly(readings.split(" "));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/a%zz", "/a%2", "a/b", "http://example.com/a"})
    void whatIsNotAPathIsRefused(String sent) {
        assertThatIllegalArgumentException().isThrownBy(() -> RequestTarget.parse(sent));
    }

    @Test
    void bytesThatWereNotEscapedAreReadAsUtf8() {
        assertThat(RequestTarget.parse("/caf\u00c3\u00a9").variants())
                .map(PathContainer::value)
                .containsExactly("/café");
    }

    @Test
    void aParameterIsDecodedAndAMalformedOneIsPassedOver() {
        RequestTarget target = RequestTarget.parse("/?bad=%zz&%71=a+b%26c&q=second&flag");

        assertThat(target.param("q")).isEqualTo("a b&c");
        assertThat(target.param("flag")).isEmpty();
        assertThat(target.param("bad")).isNull();
        assertThat(target.param("absent")).isNull();
    }
}
