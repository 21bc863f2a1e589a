package dev.ratelimit.web.servlet;

import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Answers every request, for tests that are about policies and not handlers. */
@RestController
class Anything {

    @RequestMapping("/**")
    String ok() {
        return "ok";
    }
}
