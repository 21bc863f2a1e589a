package dev.ratelimit.store;

import java.util.ArrayList;
import java.util.List;

/**
 * What an instance knows of one key's usage in a store's earlier generations, for the store to put back.
 *
 * <p>The store keeps a {@link Note} beside the key, with the latest span that any instance has told it for each
 * generation, and changes the usage by as much as that changes the note's total. Keeping the latest of each gives the
 * same note in any order, and any number of times. What survived in the store is the note's first span, so usage is
 * never lowered below that. See {@code history.lua}.
 *
 * @param spans none if the instance has nothing to put back, and the store is only to start its note
 * @param entries when the usage happened, the newest first, so that it expires as it would have
 */
public record History(List<Span> spans, List<Entry> entries) {

    public static final History NONE = new History(List.of(), List.of());

    /** These bound the size of a charge. Each restart adds two spans. */
    private static final int MAX_SPANS = 16;

    private static final int MAX_ENTRIES = 21;

    /**
     * What was used in one generation, until a reading.
     *
     * @param includesEarlier whether the amount is all the usage, that of earlier generations too
     */
    public record Span(long generation, boolean includesEarlier, long readAt, double amount) {}

    /** Some usage, and its time. */
    public record Entry(long time, double amount) {}

    /**
     * The part of a key's usage that is from before a generation.
     *
     * @param total the highest that one span which includes earlier ones comes to with the later spans that do not
     */
    public record Note(long generation, double total, List<Span> spans) {}

    /** What a reading says, once the store has lost it. Its {@code usage} has been advanced to the present. */
    static History of(Reading reading, long readAt, List<Entry> usage, long now) {
        double amount = usage.stream().mapToDouble(Entry::amount).sum();
        Note note = reading.note();
        List<Span> spans = new ArrayList<>();
        // Once a recovery is over, other instances' readings of that generation have no note either.
        if (note == null || note.spans.size() >= MAX_SPANS || now - note.generation > 2 * Epoch.RECOVERY) {
            spans.add(new Span(reading.generation(), true, readAt, amount));
        } else {
            spans.addAll(note.spans);
            spans.add(new Span(note.generation, false, readAt, amount - note.total));
        }
        // An empty state has no times, and the store needs one to find what has been refunded.
        return new History(spans, amount == 0 ? List.of(new Entry(readAt, 0)) : condensed(usage));
    }

    /** Joins neighbours under the later one's time, until there are few enough. */
    private static List<Entry> condensed(List<Entry> newestFirst) {
        int group = newestFirst.size() / (MAX_ENTRIES + 1) + 1;
        List<Entry> entries = new ArrayList<>();
        for (int from = 0; from < newestFirst.size(); from += group) {
            List<Entry> neighbours = newestFirst.subList(from, Math.min(newestFirst.size(), from + group));
            entries.add(new Entry(
                    neighbours.get(0).time,
                    neighbours.stream().mapToDouble(Entry::amount).sum()));
        }
        return entries;
    }
}
