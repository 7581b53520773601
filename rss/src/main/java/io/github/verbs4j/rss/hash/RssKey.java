package io.github.verbs4j.rss.hash;

import io.github.verbs4j.RssQueuePair;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The 40 secret bytes of the Toeplitz hash. Immutable. */
public final class RssKey {
    private static final int BYTES = RssQueuePair.KEY_BYTES;
    private static final String ETHTOOL_HEADING = "rss hash key:";
    private static final RssKey STANDARD =
            parse("6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b477cb2da38030f20c6a42b73bbeac01fa");
    private static final RssKey SYMMETRIC = parse("6d5a".repeat(BYTES / 2));

    private final byte[] bytes;

    private RssKey(byte[] bytes) {
        this.bytes = bytes;
    }

    /** The key that Microsoft published with RSS, and the default. Anyone who knows it can aim traffic at one queue. */
    public static RssKey standard() {
        return STANDARD;
    }

    /** A key that repeats every 16 bits, so that both directions of a TCP or UDP flow have the same hash. */
    public static RssKey symmetric() {
        return SYMMETRIC;
    }

    /** A new, unpredictable key. */
    public static RssKey random() {
        byte[] bytes = new byte[BYTES];
        new SecureRandom().nextBytes(bytes);
        return new RssKey(bytes);
    }

    /** A given key. Some adapters have longer ones; no flow is long enough to reach the rest, which is left off. */
    public static RssKey of(byte[] bytes) {
        if (bytes.length < BYTES) {
            throw new IllegalArgumentException("An RSS key has at least " + BYTES + " bytes, not " + bytes.length);
        }
        return new RssKey(Arrays.copyOf(bytes, BYTES));
    }

    /**
     * Reads hex digits, bare or with colons, commas, hyphens, spaces or {@code 0x} between bytes, or the whole output
     * of {@code ethtool -x}.
     */
    public static RssKey parse(String text) {
        String key = text.toLowerCase(Locale.ROOT);
        int heading = key.indexOf(ETHTOOL_HEADING);
        if (heading >= 0) {
            // The next heading may be on the same line, if a shell has joined the lines.
            key = key.substring(heading + ETHTOOL_HEADING.length()).strip().split("\\R|rss ", 2)[0];
        }
        String digits = key.replace("0x", "").replaceAll("[\\s:,-]", "");
        if (digits.length() % 2 != 0 || !digits.chars().allMatch(HexFormat::isHexDigit)) {
            throw new IllegalArgumentException(
                    "An RSS key is pairs of hex digits, such as 6d:5a:56:da and so on, unlike '" + key + "'");
        }
        return of(HexFormat.of().parseHex(digits));
    }

    /** The 40 bytes. */
    public byte[] toBytes() {
        return bytes.clone();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RssKey key && Arrays.equals(bytes, key.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    /** As {@code ethtool -X hkey} takes it. */
    @Override
    public String toString() {
        return HexFormat.ofDelimiter(":").formatHex(bytes);
    }
}
