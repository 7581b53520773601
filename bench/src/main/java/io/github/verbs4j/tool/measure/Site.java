package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Context;
import io.github.verbs4j.GidEntry;
import io.github.verbs4j.Port;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.tool.exchange.Greeting;
import java.util.Optional;

/**
 * Where an end runs, and what the two ends have settled.
 *
 * @param gid nothing for Ethernet frames, which need none
 * @param page the span that small messages move through, so that they do not all hit one cache line
 * @param cacheLine the step by which they move
 */
public record Site(
        Context context,
        Port port,
        Optional<GidEntry> gid,
        Mtu mtu,
        int page,
        int cacheLine,
        int queueKey,
        Placement placement) {
    /** With the port's own MTU, the usual sizes, and the connection manager's Q_Key. */
    public static Site of(Context context, Port port, Optional<GidEntry> gid) {
        Placement usual = Placement.on(Optional.empty());
        return new Site(context, port, gid, port.activeMtu(), 4096, 64, QueuePairAddress.DEFAULT_QUEUE_KEY, usual);
    }

    public Site settled(Greeting agreed, int key) {
        return new Site(context, port, gid, agreed.mtu(), agreed.page(), agreed.cacheLine(), key, placement);
    }

    public Site with(Placement chosen) {
        return new Site(context, port, gid, mtu, page, cacheLine, queueKey, chosen);
    }

    public Transport transport() {
        return gid.map(GidEntry::transport).orElse(Transport.UNKNOWN);
    }
}
