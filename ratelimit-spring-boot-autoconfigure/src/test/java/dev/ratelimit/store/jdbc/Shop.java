package dev.ratelimit.store.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import dev.ratelimit.support.TestApp;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** An application with a pool of two connections to the database at {@code test.url}. */
@RestController
class Shop {

    static TestApp.Builder on(String url) {
        return TestApp.of(Shop.class)
                .type(WebApplicationType.NONE)
                .with(
                        "test.url=" + url,
                        "spring.application.name=shop",
                        "ratelimit.jdbc.initialize-schema=always",
                        "ratelimit.jdbc.timeout=10s");
    }

    @Bean
    HikariDataSource dataSource(@Value("${test.url}") String url) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setMaximumPoolSize(2);
        return pool;
    }

    @GetMapping("/api")
    String api() {
        return "ok";
    }
}
