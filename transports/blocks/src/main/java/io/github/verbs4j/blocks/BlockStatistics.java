package io.github.verbs4j.blocks;

import io.github.verbs4j.blocks.internal.Counters;
import io.github.verbs4j.blocks.management.BlocksMXBean;

/** The attributes of {@link BlocksMXBean}, which describes each, for a metrics library to read without JMX. */
public record BlockStatistics(
        int clientConnections,
        int serverConnections,
        long bytesFetched,
        long bytesPut,
        long pinnedBytes,
        long stalls,
        long refusals,
        long reconnections) {
    /** The figures of now. It opens no device. */
    public static BlockStatistics snapshot() {
        BlocksMXBean now = Counters.ALL;
        return new BlockStatistics(
                now.getClientConnections(),
                now.getServerConnections(),
                now.getBytesFetched(),
                now.getBytesPut(),
                now.getPinnedBytes(),
                now.getStalls(),
                now.getRefusals(),
                now.getReconnections());
    }
}
