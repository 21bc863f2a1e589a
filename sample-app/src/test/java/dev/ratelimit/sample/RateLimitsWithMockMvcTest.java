package dev.ratelimit.sample;

import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.header;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.jsonPath;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import dev.ratelimit.test.RateLimitTester;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.webmvc.test.autoconfigure.AutoConfigureMockMvc;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.ResultActions;

/** How an application tests its own limits. */
@SpringBootTest
@AutoConfigureMockMvc
@Import(RateLimitTester.class)
class RateLimitsWithMockMvcTest {

    @Autowired
    MockMvc mvc;

    @Autowired
    RateLimitTester limits;

    @BeforeEach
    void startAfresh() {
        limits.clear();
    }

    private void useUpSuggestions() throws Exception {
        for (int i = 0; i < 5; i++) {
            mvc.perform(get("/api/suggestion")).andExpect(status().isOk());
        }
    }

    private ResultActions logIn(String password) throws Exception {
        return mvc.perform(post("/login").param("username", "demo").param("password", password));
    }

    @Test
    void theSixthSuggestionInAMinuteIsRefusedUntilTimePasses() throws Exception {
        useUpSuggestions();
        mvc.perform(get("/api/suggestion"))
                .andExpect(status().isTooManyRequests())
                .andExpect(header().exists("Retry-After"))
                .andExpect(jsonPath("$.policy").value("BookController.suggestion"));

        limits.advance(Duration.ofMinutes(2));

        useUpSuggestions();
    }

    @Test
    void anotherAddressHasAnAllowanceOfItsOwn() throws Exception {
        useUpSuggestions();

        mvc.perform(get("/api/suggestion").remoteAddress("203.0.113.9")).andExpect(status().isOk());
    }

    @Test
    void onlyFailedLoginsCount() throws Exception {
        for (int i = 0; i < 5; i++) {
            logIn("demo").andExpect(status().isNoContent());
            logIn("wrong").andExpect(status().isUnauthorized());
        }

        logIn("demo").andExpect(status().isTooManyRequests());
    }

    @Test
    void aTestAboutSomethingElseCanSwitchLimitsOff() throws Exception {
        limits.switchOff();

        useUpSuggestions();
        useUpSuggestions();
    }
}
