package dev.ratelimit.web.stacks;

import dev.ratelimit.Decision;
import dev.ratelimit.RateLimitEvent;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ResponseEntity;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** An application whose controllers run unchanged on both stacks. */
@Import({
    Shop.Api.class,
    Shop.Slow.class,
    Shop.Careless.class,
    Shop.Careful.class,
    Shop.Implementation.class,
    Shop.CatchAll.class,
    Shop.Mailer.class,
    Shop.Accounts.class
})
final class Shop {

    static final String KEY = "X-API-Key";
    static final String ORIGIN = "https://shop.example";

    @RestController
    static class Api {

        private final Mailer mailer;

        Api(Mailer mailer) {
            this.mailer = mailer;
        }

        @RequestMapping({"/plain/*", "/users/{id}", "/tenants/{tenant}/*"})
        String plain() {
            return Thread.currentThread().getName();
        }

        @PostMapping("/form")
        String form(Form form) {
            return form.email();
        }

        record Form(String email) {}

        @CrossOrigin(ORIGIN)
        @RequestMapping("/cors")
        String cors() {
            return "ok";
        }

        @RateLimited("named")
        @GetMapping({"/named/value", "/both/value"})
        String value() {
            return "ok";
        }

        @RateLimited("named")
        @GetMapping({"/named/mono", "/both/mono"})
        Mono<String> mono() {
            return Mono.just("ok");
        }

        @RateLimited("named")
        @GetMapping(
                path = {"/named/flux", "/both/flux"},
                produces = "text/event-stream")
        Flux<String> flux() {
            return Flux.just("a", "b");
        }

        @RateLimited("named")
        @GetMapping({"/named/future", "/both/future"})
        CompletableFuture<String> future() {
            return CompletableFuture.supplyAsync(() -> "ok");
        }

        @RateLimited(limit = "2/h", key = "{#email, ip}")
        @PostMapping("/reset")
        String reset(@RequestBody String email) {
            return email;
        }

        @RateLimited(limit = "1/h", key = "apiKey", fallback = "stale")
        @GetMapping("/fallback/value")
        String fresh() {
            return "fresh";
        }

        String stale(Decision decision) {
            return "stale of " + decision.limit();
        }

        @RateLimited(limit = "1/h", key = "apiKey", fallback = "staleMono")
        @GetMapping("/fallback/mono")
        Mono<String> freshMono() {
            return Mono.just("fresh");
        }

        Mono<String> staleMono(Decision decision) {
            return Mono.just(stale(decision));
        }

        @RateLimited(limit = "10/h", key = "apiKey", cost = "#n")
        @GetMapping("/cost/value")
        String cost(String n) {
            return "ok";
        }

        @RateLimited(limit = "10/h", key = "apiKey", cost = "#n")
        @GetMapping("/cost/mono")
        Mono<String> costMono(String n) {
            return Mono.just("ok");
        }

        @RateLimited("named")
        @GetMapping("/named/inner")
        Mono<Void> refusedInside(@RequestHeader(KEY) String key) {
            return thrice(key);
        }

        @GetMapping(path = "/slots/broken", produces = "text/event-stream")
        Flux<Long> stream(@RequestHeader(KEY) String job) {
            return Flux.interval(Duration.ofMillis(20))
                    .onBackpressureDrop()
                    .takeUntilOther(Mono.fromFuture(Job.start(job)))
                    .concatWith(Mono.error(new IllegalStateException("broken off")));
        }

        @GetMapping("/thrice")
        Mono<Void> thrice(@RequestHeader(KEY) String key) {
            return mailer.send(key).repeat(2).then();
        }

        @ResponseStatus(HttpStatus.ACCEPTED)
        @GetMapping("/mail")
        Mono<Void> mail(@RequestHeader(KEY) String key, @RequestParam boolean translate) {
            return mailer.send(key)
                    .onErrorMap(failure -> translate ? new IllegalStateException() : failure)
                    .then();
        }

        @GetMapping("/tokens")
        Mono<String> tokens(@RequestHeader(KEY) String job, @RequestParam long used, Decision decision) {
            return Mono.fromFuture(Job.start(job)).map(done -> {
                decision.settle(used);
                return "reserved down to " + decision.remaining();
            });
        }

        @GetMapping("/guess")
        Mono<ResponseEntity<String>> guess(@RequestHeader(KEY) String job, @RequestParam boolean right) {
            return Mono.fromFuture(Job.start(job))
                    .map(done -> ResponseEntity.status(right ? 200 : 401).body(done));
        }

        @GetMapping("/flaky")
        String flaky(@RequestParam int status) {
            throw new ResponseStatusException(HttpStatusCode.valueOf(status));
        }
    }

    @RestController
    static class Slow {

        @GetMapping({"/slots/mono", "/three", "/queue"})
        Mono<String> mono(@RequestHeader(KEY) String job) {
            return Mono.fromFuture(Job.start(job));
        }

        @GetMapping("/slots/future")
        CompletableFuture<String> future(@RequestHeader(KEY) String job) {
            return Job.start(job);
        }

        @GetMapping(path = "/slots/flux", produces = "text/event-stream")
        Flux<Long> flux(@RequestHeader(KEY) String job) {
            return Flux.interval(Duration.ofMillis(20))
                    .onBackpressureDrop()
                    .takeUntilOther(Mono.fromFuture(Job.start(job)));
        }

        @GetMapping("/slots/timeout")
        Mono<String> timeout(@RequestHeader(KEY) String job) {
            return Mono.<String>never().timeout(Mono.fromFuture(Job.start(job)));
        }

        @RateLimited("slots")
        @GetMapping("/held/value")
        String value(@RequestHeader(KEY) String job) {
            return Job.start(job).join();
        }

        @RateLimited("slots")
        @GetMapping("/held/mono")
        Mono<String> heldMono(@RequestHeader(KEY) String job) {
            return mono(job);
        }

        @RateLimited("queue")
        @GetMapping("/held/queue")
        String queue(@RequestHeader(KEY) String job) {
            return Job.start(job).join();
        }
    }

    @RestController
    static class Careless {

        @RateLimited("named")
        @GetMapping("/careless/value")
        String value() {
            return "ok";
        }

        @RateLimited("named")
        @GetMapping("/careless/mono")
        Mono<String> mono() {
            return Mono.just("ok");
        }

        @RateLimited("named")
        @GetMapping("/careless/broken")
        String broken() {
            throw new IllegalStateException();
        }

        @ExceptionHandler
        ResponseEntity<String> any(Exception failure) {
            return ResponseEntity.status(500).body("careless");
        }
    }

    @RestController
    static class Careful {

        @RateLimited("named")
        @GetMapping("/careful/value")
        String value() {
            return "ok";
        }

        @RateLimited("named")
        @GetMapping("/careful/mono")
        Mono<String> mono() {
            return Mono.just("ok");
        }

        @ExceptionHandler
        ResponseEntity<String> refused(RateLimitExceededException refused) {
            return ResponseEntity.status(402)
                    .body("pay for " + refused.getDecision().policy());
        }
    }

    @RestController
    interface Contract {

        @GetMapping("/contract")
        String get();
    }

    static class Implementation implements Contract {

        @RateLimited(limit = "2/h", key = "apiKey", onMissingKey = "reject")
        @Override
        public String get() {
            return "ok";
        }
    }

    @RestControllerAdvice(assignableTypes = {Api.class, Slow.class})
    static class CatchAll {

        @ExceptionHandler
        ResponseEntity<String> any(Exception failure) throws Exception {
            if (failure instanceof ResponseStatusException) {
                throw failure;
            }
            return ResponseEntity.status(500).body("caught");
        }
    }

    @Component
    static class Mailer {

        private final List<String> sent = new CopyOnWriteArrayList<>();

        @RateLimited(limit = "2/h", key = "apiKey")
        Mono<String> send(String to) {
            sent.add(to);
            return Mono.just(to);
        }

        List<String> sent() {
            return sent;
        }
    }

    @Component("accounts")
    public static class Accounts {

        final Map<String, String> plans = new ConcurrentHashMap<>();
        final List<RateLimitEvent> events = new CopyOnWriteArrayList<>();

        public String planOf(String key) {
            return plans.get(key);
        }

        @EventListener
        void on(RateLimitEvent event) {
            events.add(event);
        }
    }
}
