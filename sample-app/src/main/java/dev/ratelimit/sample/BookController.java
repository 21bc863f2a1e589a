package dev.ratelimit.sample;

import dev.ratelimit.RateLimited;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class BookController {

    private final Shelf shelf;

    BookController(Shelf shelf) {
        this.shelf = shelf;
    }

    /** Limited only by the policies whose paths match. */
    @GetMapping("/api/books")
    List<Book> all() {
        return shelf.all();
    }

    @GetMapping("/api/books/{id}")
    ResponseEntity<Book> one(@PathVariable int id) {
        return ResponseEntity.of(shelf.find(id));
    }

    @RateLimited(limit = "5/m")
    @GetMapping("/api/suggestion")
    Book suggestion() {
        return shelf.all().get(ThreadLocalRandom.current().nextInt(shelf.all().size()));
    }

    @RateLimited("search")
    @GetMapping("/api/search")
    List<Book> search(@RequestParam(defaultValue = "") String q) {
        return shelf.search(q);
    }
}
