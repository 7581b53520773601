package io.github.verbs4j.tool.rss;

import io.github.verbs4j.rss.hash.RssTable;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** What {@code ethtool -x} tells besides the key. Any white space will do for its line breaks. */
final class EthtoolListing {
    /** The rows reach to the next heading, so that a stray line among them does not pass for their end. */
    private static final Pattern TABLE = Pattern.compile("with (\\d{1,9}) rx ring\\(s\\): (\\d.*?)(?=rss |$)");

    private static final String KEY_HEADING = "rss hash key:";
    private static final Pattern ROW_BEFORE_KEY = Pattern.compile("\\d: \\d+ \\d.*" + KEY_HEADING);
    private static final Pattern OTHER_HASH = Pattern.compile(" ((?:symmetric-(?:or-)?)?xor|crc32): on");

    private final String text;

    EthtoolListing(String text) {
        this.text = text.toLowerCase(Locale.ROOT).replaceAll("(?U)\\s+", " ");
    }

    /** The name of what the adapter hashes with, unless that is plain Toeplitz. */
    Optional<String> otherHash() {
        Matcher other = OTHER_HASH.matcher(text);
        if (other.find()) {
            return Optional.of(other.group(1));
        }
        return text.contains("toeplitz: off") ? Optional.of("something else") : Optional.empty();
    }

    /** Nothing if the text has no table. */
    Optional<RssTable> table() {
        if (text.indexOf(KEY_HEADING) != text.lastIndexOf(KEY_HEADING)) {
            throw new IllegalArgumentException("It has more than one listing. Give that of one interface.");
        }
        Matcher table = TABLE.matcher(text);
        if (!table.find()) {
            if (ROW_BEFORE_KEY.matcher(text).find()) {
                throw new IllegalArgumentException(
                        "It has rows of a table, but not their heading, which ends in 'with N RX ring(s):'.");
            }
            return Optional.empty();
        }
        IntStream.Builder entries = IntStream.builder();
        int count = 0;
        for (String word : table.group(2).strip().split(" ", -1)) {
            if (word.matches("\\d{1,9}")) {
                entries.add(Integer.parseInt(word));
                count++;
            } else if (!word.equals(count + ":")) {
                throw new IllegalArgumentException("The table has '" + word + "' after " + count
                        + " entries. Give all of its rows, and nothing else.");
            }
        }
        return Optional.of(
                RssTable.of(Integer.parseInt(table.group(1)), entries.build().toArray()));
    }
}
