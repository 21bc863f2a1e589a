package dev.ratelimit.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ratelimit.RateLimited;
import dev.ratelimit.expression.ExpressionRoot;
import dev.ratelimit.expression.Identity;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MembersTest {

    public record Login(String email, Tenant tenant) {}

    public record Tenant(String id) {}

    static class Misspelt {
        @RateLimited(limit = "1/h", key = "#body.tenant.di")
        @RateLimited(limit = "1/h", key = "#body.emial.toLowerCase()")
        public void signIn(Login body) {}
    }

    static class Right {
        @RateLimited(limit = "1/h", key = "{#body.email, #body.tenant?.id, #any.whatever, #map['a']}")
        public void signIn(Login body, Object any, Map<String, String> map) {}
    }

    @Test
    void aPropertyThatAnArgumentsTypeLacksStopsStartUp() {
        assertThat(Loaded.problems(Loaded.runner().withBean(Misspelt.class)))
                .contains("Login has no public property 'emial'", "Tenant has no public property 'di'");
        Loaded.runner().withBean(Right.class).run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void aClaimIsFoundByItsOwnNameOrByItsPath() {
        Map<String, Object> claims =
                Map.of("org", Map.of("id", "acme"), "https://shop.example/app", Map.of("tier", "pro"), "a.b", "flat");
        ExpressionRoot root = new ExpressionRoot(null, () -> new Identity("ann", "ann", claims));

        assertThat(Stream.of("org.id", "https://shop.example/app.tier", "a.b", "org.name")
                        .map(root::claim))
                .containsExactly("acme", "pro", "flat", null);
    }
}
