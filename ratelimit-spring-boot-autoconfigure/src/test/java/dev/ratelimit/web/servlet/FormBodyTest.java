package dev.ratelimit.web.servlet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.support.TestApp;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

class FormBodyTest {

    @Test
    void readingAParameterLeavesAFormsBodyAndItsFieldsToTheHandler() {
        try (TestApp app = TestApp.of(Forms.class)
                .policy("forms", "paths=/**", "when=param('page') != null", "key=param('name')", "limit=2/h")
                .start()) {
            String body = "page=1&name=J%C3%BCrgen+K&tag=a&tag=b";
            String[] form = {"Content-Type", "application/x-www-form-urlencoded"};

            assertThat(app.send("POST", "/raw", body, form).body()).isEqualTo(body);
            assertThat(app.send("POST", "/fields?tag=q", body, form).body()).isEqualTo("Jürgen K [q, a, b]");
            assertThat(app.send("POST", "/raw", body, form).statusCode()).isEqualTo(429);
            assertThat(app.send("POST", "/raw", "x=" + "y".repeat(3_000_000), form)
                            .body())
                    .hasSize(3_000_002);
        }
    }

    @RestController
    static class Forms {

        @PostMapping("/raw")
        byte[] raw(HttpServletRequest request) throws IOException {
            return request.getInputStream().readAllBytes();
        }

        @PostMapping("/fields")
        String fields(@RequestParam String name, @RequestParam List<String> tag) {
            return name + " " + tag;
        }
    }
}
