package dev.ratelimit.sample;

import jakarta.annotation.PreDestroy;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Lets the home page start, follow and stop an {@link OverloadRun}. There is one at a time. */
@RestController
@RequestMapping("/playground/overload")
class OverloadController {

    record Slowdown(int workMillis) {}

    private final Stockroom stockroom;
    private @Nullable OverloadRun latest;

    OverloadController(Stockroom stockroom) {
        this.stockroom = stockroom;
    }

    @PostMapping
    synchronized ResponseEntity<Void> start(@RequestBody Slowdown slowdown) {
        if (latest != null && latest.isRunning()) {
            return ResponseEntity.status(HttpStatus.CONFLICT).build();
        }
        latest = new OverloadRun(stockroom, StockController.workTime(slowdown.workMillis()));
        latest.start();
        return ResponseEntity.accepted().build();
    }

    @GetMapping
    synchronized ResponseEntity<OverloadRun.Progress> progress() {
        return latest == null ? ResponseEntity.noContent().build() : ResponseEntity.ok(latest.progress());
    }

    @DeleteMapping
    @PreDestroy
    synchronized void stop() {
        if (latest != null) {
            latest.stop();
        }
    }
}
