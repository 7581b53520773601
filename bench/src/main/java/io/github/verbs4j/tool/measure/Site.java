package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.GidEntry;
import io.github.verbs4j.Port;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import java.util.Optional;

/**
 * Where an end runs, and what the two ends have settled.
 *
 * @param page the span that small messages move through, so that they do not all hit one cache line
 * @param cacheLine the step by which they move
 * @param dataPath the one to insist on, if not the context's default
 */
public record Site(
        Context context,
        Port port,
        GidEntry gid,
        Mtu mtu,
        int page,
        int cacheLine,
        int queueKey,
        Optional<DataPath> dataPath) {
    public Site(Context context, Port port, GidEntry gid, Mtu mtu, int page, int cacheLine, int queueKey) {
        this(context, port, gid, mtu, page, cacheLine, queueKey, Optional.empty());
    }

    public Site on(Optional<DataPath> path) {
        return new Site(context, port, gid, mtu, page, cacheLine, queueKey, path);
    }

    /** With the port's own MTU and the usual sizes. */
    public static Site of(Context context, Port port, GidEntry gid) {
        return new Site(context, port, gid, port.activeMtu(), 4096, 64, QueuePairAddress.DEFAULT_QUEUE_KEY);
    }
}
