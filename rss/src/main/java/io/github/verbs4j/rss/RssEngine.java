package io.github.verbs4j.rss;

import io.github.verbs4j.Context;
import io.github.verbs4j.DeviceAttributes;
import io.github.verbs4j.LinkLayer;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.rss.hash.RssTable;
import java.util.Optional;

/** What steers a group's packets. The caller chooses; nothing is emulated silently. */
public enum RssEngine {
    /** The adapter, through work queues, an indirection table and RSS queue pairs. */
    HARDWARE,
    /** Whichever queue polls, from one queue pair. It copies no payload. */
    SOFTWARE;

    /** Why this engine cannot steer {@code traffic} on a port; nothing if it can. */
    public Optional<String> whyUnavailable(Context context, int port, RssTraffic traffic) {
        if (traffic == RssTraffic.RELIABLE_CONNECTIONS) {
            return Optional.of("An RC connection has one ordered receive stream, which cannot be spread. "
                    + "Use a queue pair for each connection, with a shared receive queue.");
        }
        if (traffic == RssTraffic.DATAGRAMS) {
            if (this == HARDWARE) {
                return Optional.of("No adapter has RSS for UD datagrams. Use the software engine.");
            }
            return context.port(port).transports().contains(Transport.IWARP)
                    ? Optional.of(context + " speaks iWARP, which has no datagrams.")
                    : Optional.empty();
        }
        if (context.port(port).linkLayer() != LinkLayer.ETHERNET
                || !context.attributes().supportsFlows()) {
            return Optional.of(context + " port " + port
                    + " cannot receive Ethernet frames: it has no raw packet queue pairs with flow rules."
                    + (SOFTWARE.whyUnavailable(context, port, RssTraffic.DATAGRAMS)
                                    .isEmpty()
                            ? " The software engine can spread UD datagrams there."
                            : ""));
        }
        return this == HARDWARE && !context.attributes().supportsRss()
                ? Optional.of(context + " has no RSS through verbs. Use the software engine.")
                : Optional.empty();
    }

    /** The most queues that a group with this engine can have on a device. */
    public int maxQueues(Context context) {
        DeviceAttributes device = context.attributes();
        return this == SOFTWARE
                ? RssTable.MAX_QUEUES
                : Math.min(RssTable.MAX_QUEUES, Math.min(device.maxWorkQueues(), device.maxIndirectionTableSize()));
    }
}
