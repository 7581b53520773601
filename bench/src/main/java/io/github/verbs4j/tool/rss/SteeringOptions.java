package io.github.verbs4j.tool.rss;

import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.tool.cli.BadUsage;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that decide a flow's queue. */
final class SteeringOptions {
    private static final int DEFAULT_QUEUES = 4;

    @Option(
            names = "--queues",
            paramLabel = "N",
            description = "The number of queues, with equal shares (default: 4, or the table in --key).")
    private @Nullable Integer queues;

    @Option(
            names = "--key",
            paramLabel = "HEX",
            description = "The 40-byte key in hex; or standard (the default) or symmetric; or all that 'ethtool -x' "
                    + "prints, whose table then applies too.")
    private String key = "standard";

    RssTable table(PrintWriter warnings) {
        Optional<RssTable> listed = fromKey(new EthtoolListing(key)::table);
        if (queues == null) {
            return listed.orElseGet(() -> RssTable.even(DEFAULT_QUEUES));
        }
        int count = BadUsage.unlessWithin("--queues", queues, 1, RssTable.MAX_QUEUES);
        if (listed.isPresent() && listed.get().queueCount() != count) {
            warnings.println("verbs4j: warning: the table in --key is for "
                    + listed.get().queueCount() + " queues. --queues replaces it with equal shares for " + count + ".");
            return RssTable.even(count);
        }
        return listed.orElseGet(() -> RssTable.even(count));
    }

    RssKey key() {
        return switch (key.strip().toLowerCase(Locale.ROOT)) {
            case "standard" -> RssKey.standard();
            case "symmetric" -> RssKey.symmetric();
            default -> fromKey(() -> RssKey.parse(key));
        };
    }

    /** Why the adapter that {@code --key} describes would choose other queues, if it would. */
    Optional<String> disagreement() {
        return new EthtoolListing(key)
                .otherHash()
                .map(name -> "the adapter in --key hashes with " + name + ", and verbs4j with plain Toeplitz.");
    }

    private static <T> T fromKey(Supplier<T> part) {
        try {
            return part.get();
        } catch (IllegalArgumentException e) {
            throw new BadUsage("--key: " + e.getMessage());
        }
    }
}
