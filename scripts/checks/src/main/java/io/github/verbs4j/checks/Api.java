package io.github.verbs4j.checks;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * An interface as lines of the form {@code SUBJECT: FACT}. Most facts are promises, so losing one is a break. A fact
 * that starts with {@code needs} is a demand on users, so gaining one is a break, unless its subject is new too.
 */
final class Api {
    static final String DEMAND = "needs ";
    private static final String SEPARATOR = ": ";

    private final SortedSet<String> lines = new TreeSet<>();
    private final Set<String> inherited = new HashSet<>();

    void add(String subject, String fact) {
        lines.add(subject + SEPARATOR + fact);
    }

    /** Notes a fact that is recorded under a supertype, so that moving a member up is no break. */
    void inherit(String subject, String fact) {
        inherited.add(subject + SEPARATOR + fact);
    }

    List<String> lines() {
        return List.copyOf(lines);
    }

    /** How this breaks code that was written against {@code baseline}. */
    List<String> breaks(List<String> baseline) {
        Set<String> recorded = Set.copyOf(baseline);
        Set<String> subjects = baseline.stream().map(Api::subject).collect(Collectors.toSet());
        SortedSet<String> breaks = new TreeSet<>();
        for (String line : baseline) {
            if (!isDemand(line) && !lines.contains(line) && !inherited.contains(line)) {
                breaks.add("- " + line);
            }
        }
        for (String line : lines) {
            if (isDemand(line) && !recorded.contains(line) && subjects.contains(subject(line))) {
                breaks.add("+ " + line);
            }
        }
        return List.copyOf(breaks);
    }

    private static boolean isDemand(String line) {
        return line.contains(SEPARATOR + DEMAND);
    }

    private static String subject(String line) {
        return line.split(SEPARATOR, 2)[0];
    }
}
