package com.example

import dev.ratelimit.Decision
import dev.ratelimit.RateLimited
import java.util.concurrent.CompletableFuture
import java.util.concurrent.Semaphore
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.future.await
import kotlinx.coroutines.reactor.awaitSingle
import kotlinx.coroutines.withTimeoutOrNull
import org.springframework.boot.autoconfigure.SpringBootApplication
import org.springframework.http.ResponseEntity
import org.springframework.stereotype.Component
import org.springframework.stereotype.Service
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.RestController
import reactor.core.publisher.Mono

@SpringBootApplication
class Quotes

/** Keeps work in flight until a test lets it go. */
@Component
class Gate {
    val entered = Semaphore(0)
    @Volatile var opened = CompletableFuture<String>()

    suspend fun pass(): String {
        entered.release()
        return opened.copy().await()
    }
}

@Service
class Prices(private val gate: Gate) {

    @RateLimited(limit = "2/h", key = "header('X-Tenant')")
    suspend fun ofTenant(): String {
        delay(1)
        return "price"
    }

    @RateLimited(limit = "1/h", key = "header('X-Tenant')")
    fun ofTenantAsMono(): Mono<String> = Mono.just("price")

    @RateLimited(concurrency = "1", key = "global")
    suspend fun slow(): String = gate.pass()

    @RateLimited(concurrency = "1", key = "global")
    fun slowFlow(): Flow<String> = flow { emit(gate.pass()) }

    @RateLimited(limit = "5/s", algorithm = "leaky-bucket", key = "global", maxWait = "5s")
    fun pacedFlow(): Flow<String> = flow {
        delay(10)
        emit("price")
    }

    @RateLimited(concurrency = "1", key = "global")
    suspend fun sleep(millis: Long) = delay(millis)

    @RateLimited(limit = "1/h", key = "global", refundWhen = "status >= 500")
    suspend fun flaky(fail: Boolean): Int {
        delay(1)
        check(!fail)
        return 7
    }

    @RateLimited(limit = "1/h", key = "#symbol", fallback = "cached")
    suspend fun live(symbol: String): String = "live $symbol"

    private suspend fun cached(symbol: String, decision: Decision): String {
        delay(1)
        return "cached $symbol under ${decision.policy()}"
    }

    @RateLimited(limit = "1/h", key = "global", fallback = "zero")
    suspend fun count(): Int = 1

    private fun zero(): Int = 0

    @RateLimited(limit = "1/h", key = "global", fallback = "noTicks")
    suspend fun ticks(): Flow<String> = flowOf("a", "b")

    private fun noTicks(): Flow<String> = flowOf("none")
}

@RestController
class QuoteController(private val prices: Prices, private val gate: Gate) {

    @RateLimited("own")
    @GetMapping("/own")
    suspend fun own(): String {
        delay(1)
        return "own"
    }

    @RateLimited(concurrency = "1")
    @GetMapping("/own-slow")
    suspend fun ownSlow(): String = gate.pass()

    @GetMapping("/tenant")
    suspend fun tenant(): String {
        delay(5)
        return prices.ofTenant()
    }

    @GetMapping("/tenant-mono")
    suspend fun tenantMono(): String {
        delay(5)
        return prices.ofTenantAsMono().awaitSingle()
    }

    @GetMapping("/tenant-flow")
    fun tenantFlow(): Flow<String> = flow { emit(tenant()) }

    @GetMapping("/tenant-suspending-flow")
    suspend fun tenantSuspendingFlow(): Flow<String> = tenantFlow()

    @GetMapping("/tenant-entity")
    fun tenantEntity(): ResponseEntity<Flow<String>> = ResponseEntity.accepted().header("X-Own", "kept").body(tenantFlow())

    @GetMapping("/slow")
    suspend fun slow() = prices.slow()

    @GetMapping("/slow-flow")
    suspend fun slowFlow() = prices.slowFlow().toList().joinToString()

    @GetMapping("/cancelled")
    suspend fun cancelled(): String {
        withTimeoutOrNull(100) { prices.sleep(60_000) }
        delay(100)
        prices.sleep(1)
        return "slept"
    }

    @GetMapping("/flaky")
    suspend fun flaky(fail: Boolean): String =
        try {
            prices.flaky(fail).toString()
        } catch (failure: IllegalStateException) {
            "failed"
        }

    @GetMapping("/fallbacks")
    suspend fun fallbacks() = "${prices.live("X")}, ${prices.count()}, ${prices.ticks().toList()}"
}

/** Not a component: a test shows what start-up says of it. */
open class Mistakes {

    @RateLimited(limit = "1/h", key = "#simbol", fallback = "missing")
    open suspend fun quote(symbol: String): String = symbol

    @RateLimited(limit = "1/h")
    suspend fun closed() {}
}
