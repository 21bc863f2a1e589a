package dev.ratelimit.sample;

import dev.ratelimit.RateLimited;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ReportController {

    private final Shelf shelf;

    ReportController(Shelf shelf) {
        this.shelf = shelf;
    }

    /** Three at a time over all instances, however many ask. */
    @RateLimited(concurrency = "3", key = "global")
    @GetMapping("/api/report")
    Map<Integer, Long> booksByCentury() throws InterruptedException {
        // Stands in for a slow query.
        Thread.sleep(2_000);
        return shelf.all().stream()
                .collect(Collectors.groupingBy(book -> book.year() / 100 + 1, Collectors.counting()));
    }
}
