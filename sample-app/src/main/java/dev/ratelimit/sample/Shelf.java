package dev.ratelimit.sample;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.springframework.stereotype.Repository;

@Repository
class Shelf {

    private final List<Book> books = List.of(
            new Book(1, "Pride and Prejudice", "Jane Austen", 1813),
            new Book(2, "Frankenstein", "Mary Shelley", 1818),
            new Book(3, "Moby-Dick", "Herman Melville", 1851),
            new Book(4, "Great Expectations", "Charles Dickens", 1861),
            new Book(5, "The Time Machine", "H. G. Wells", 1895));

    List<Book> all() {
        return books;
    }

    Optional<Book> find(int id) {
        return books.stream().filter(book -> book.id() == id).findAny();
    }

    List<Book> search(String words) {
        String wanted = words.toLowerCase(Locale.ROOT);
        return books.stream()
                .filter(book -> (book.title() + " " + book.author())
                        .toLowerCase(Locale.ROOT)
                        .contains(wanted))
                .toList();
    }
}
