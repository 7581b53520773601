package io.github.verbs4j.tool.rss;

import io.github.verbs4j.rss.hash.RssKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.tool.cli.BadUsage;
import java.util.Locale;
import picocli.CommandLine.Option;

/** The flags that decide a flow's queue. */
final class SteeringOptions {
    @Option(names = "--queues", paramLabel = "N", description = "The number of queues, with equal shares (default: 4).")
    private int queues = 4;

    @Option(
            names = "--key",
            paramLabel = "HEX",
            description = "The 40-byte key, as bare hex or as 'ethtool -x' prints it; or standard (the "
                    + "default) or symmetric.")
    private String key = "standard";

    RssTable table() {
        return RssTable.even(BadUsage.unlessWithin("--queues", queues, 1, RssTable.MAX_QUEUES));
    }

    RssKey key() {
        try {
            return switch (key.toLowerCase(Locale.ROOT)) {
                case "standard" -> RssKey.standard();
                case "symmetric" -> RssKey.symmetric();
                default -> RssKey.parse(key);
            };
        } catch (IllegalArgumentException e) {
            throw new BadUsage("--key: " + e.getMessage());
        }
    }
}
