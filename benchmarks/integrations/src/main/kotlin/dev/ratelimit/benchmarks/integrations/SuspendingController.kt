package dev.ratelimit.benchmarks.integrations

import dev.ratelimit.RateLimited
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.RestController

@RestController
open class SuspendingController {

    @RateLimited("calls")
    @GetMapping("/suspend")
    open suspend fun greeting() = "hello"
}
