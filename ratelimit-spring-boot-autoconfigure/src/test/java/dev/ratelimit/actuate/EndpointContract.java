package dev.ratelimit.actuate;

import static dev.ratelimit.actuate.EndpointClient.PATH;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.DocumentContext;
import dev.ratelimit.support.TestApp;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What depends on the web stack that Actuator runs on. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class EndpointContract {

    EndpointClient client;

    abstract TestApp.Builder application();

    @BeforeAll
    void start() {
        client = EndpointClient.start(application()
                .with("ratelimit.admin.enabled=true")
                .policy("changed", "limit=2/h")
                .policy("forms", "limit=2/h")
                .policy("quota", "limit=2/m, 5/month")
                .policy("strict", "limit=2/h", "algorithm=sliding-log"));
    }

    @AfterAll
    void stop() {
        client.close();
    }

    @Test
    void anOverrideReplacesTheLimitOfItsPeriodOrTheShortestAndLongerOnesGoOnCounting() {
        client.change("quota", "{'key': 'a', 'limit': '5000/m'}");
        assertThat(client.admitted(9, "quota", "a")).isEqualTo(5);

        client.change("quota", "{'limit': '5000/s'}");
        assertThat(client.admitted(9, "quota", "b")).isEqualTo(5);
    }

    @Test
    void theBodyCannotNameAnotherPolicy() {
        assertThat(client.post("quota", "{'mode': 'off', 'policyInPath': 'strict'}")
                        .statusCode())
                .isEqualTo(400);

        client.post("quota", "{'mode': 'enforce', 'path': 'strict'}");
        assertThat(client.read("/strict").<List<Object>>read("overrides")).isEmpty();
    }

    @Test
    void aBrowserGetsThePageAndEverythingElseGetsJson() {
        HttpResponse<String> page = client.app().get(PATH, "Accept", "text/html,application/xml;q=0.9,*/*;q=0.8");

        assertThat(TestApp.header(page, "Content-Type")).startsWith("text/html");
        assertThat(page.body()).contains("<title>Rate limits</title>");
        assertThat(client.read("").<String>read("store.type")).isEqualTo("memory");
        assertThat(client.read("", "Accept", "*/*").<Boolean>read("admin")).isTrue();
    }

    @Test
    void thePagesScriptHoldsEachOfItsModulesOnce() {
        assertThat(client.app().get(PATH + "?file=page.js").body())
                .containsOnlyOnce("function morphChildren(")
                .doesNotContainPattern("(?m)^import ");
    }

    @Test
    void thePagesOwnFilesAreServedAndNoOthers() {
        assertThat(TestApp.header(client.app().get(PATH + "?file=page.js"), "Content-Type"))
                .startsWith("text/javascript");
        assertThat(TestApp.header(
                        client.app().get(PATH + "?file=page.css", "Accept", "text/css,*/*;q=0.1"), "Content-Type"))
                .startsWith("text/css");
        assertThat(client.app().get(PATH + "?file=LivePage.class").statusCode()).isEqualTo(404);
    }

    @Test
    void aPolicyNamedInTheBodyDoesNotReplaceThePaths() {
        assertThat(client.post("changed", "{'policy': 'strict', 'limit': '9/h', 'for': '1h'}")
                        .statusCode())
                .isEqualTo(400);
        assertThat(client.read("/strict").<List<String>>read("limits")).containsExactly("2/h");
    }

    @Test
    void anOverrideIsEnforcedListedAndRemoved() {
        assertThat(client.admitted(3, "changed", "a")).isEqualTo(2);

        client.change("changed", "{'limit': '5/h', 'for': '1h'}");
        DocumentContext policy = client.read("/changed");
        assertThat(client.admitted(5, "changed", "a")).isEqualTo(3);
        assertThat(policy.<List<String>>read("limits")).containsExactly("5/h");
        assertThat(policy.<List<String>>read("configured.limits")).containsExactly("2/h");
        assertThat(policy.<String>read("overrides[0].until")).isNotBlank();

        assertThat(client.delete("changed")).isEqualTo(204);
        assertThat(client.admitted(5, "changed", "b")).isEqualTo(2);
        assertThat(client.delete("changed")).isEqualTo(404);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {}                                          | nothing to change
            {'limit': 'lots'}                           | not count/period
            {'limit': 100}                              | not count/period
            {'limit': '20000/h'}                        | at most 10000
            {'limit': '9/h', 'kye': 'a'}                | 'kye' is not known
            {'limit': '9/h', 'key': ' '}                | exactly one value
            {'limit': '9/h', 'key': null}               | exactly one value
            {'limit': '9/h', 'for': '60'}               | no unit
            {'limit': '9/h', 'for': '0s'}               | too short
            {'limit': '9/h', 'mode': 'loud'}            | enforce, shadow or off
            {'block': true}                             | Add its key
            {'reset': true}                             | Add its key
            {'key': 'a', 'block': 'maybe'}              | true or false
            {'key': 'a', 'mode': 'off'}                 | whole policy
            {'key': 'a', 'block': true, 'limit': '9/h'} | contradict
            {'key': 'a', 'reset': true, 'for': '1h'}    | Leave it out
            {'key': '••••', 'block': true}              | masked
            {'key': '203.0.113.0/24', 'block': true}    | range
            """)
    void badInputGetsTheReasonAndChangesNothing(String json, String reason) {
        HttpResponse<String> response = client.post("strict", json);

        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(response.body()).contains(reason);
        assertThat(client.read("/strict").<List<Object>>read("overrides")).isEmpty();
    }

    @Test
    void anUnknownPolicyIsNotFound() {
        assertThat(client.app().get(PATH + "/nothing").statusCode()).isEqualTo(404);
        assertThat(client.post("nothing", "{'limit': '1/h'}").statusCode()).isEqualTo(404);
    }

    @ParameterizedTest
    @ValueSource(strings = {"application/x-www-form-urlencoded", "text/plain", "multipart/form-data; boundary=x"})
    void aFormChangesNothingEvenThroughTheHiddenMethodFilter(String type) {
        client.change("forms", "{'limit': '7/h'}");

        for (String body : List.of("", "mode=off", "{\"mode\":\"off\"}", "_method=DELETE")) {
            for (String query : List.of("", "?mode=off", "?_method=DELETE")) {
                HttpResponse<String> response =
                        client.app().send("POST", PATH + "/forms" + query, body, "Content-Type", type);
                assertThat(response.statusCode()).isGreaterThanOrEqualTo(400);
            }
        }
        assertThat(client.app().send("POST", PATH + "/forms?mode=off", null).statusCode())
                .isEqualTo(415);
        assertThat(client.read("/forms").<List<String>>read("overrides[*].value"))
                .containsExactly("7/h");
    }
}
