package io.github.verbs4j.stream;

import io.github.verbs4j.stream.internal.Counters;
import io.github.verbs4j.stream.management.StreamsMXBean;
import java.util.Map;

/** The attributes of {@link StreamsMXBean}, which describes each, for a metrics library to read without JMX. */
public record StreamStatistics(
        int openConnections,
        long rdmaConnections,
        long tcpConnections,
        Map<String, Long> fallbacks,
        long bytesSent,
        long bytesReceived,
        long pinnedBytes,
        long stalls,
        long refusals) {
    /** The figures of now. It reads counts that the streams keep anyway, and opens no device. */
    public static StreamStatistics snapshot() {
        StreamsMXBean now = Counters.ALL;
        return new StreamStatistics(
                now.getOpenConnections(),
                now.getRdmaConnections(),
                now.getTcpConnections(),
                now.getFallbacks(),
                now.getBytesSent(),
                now.getBytesReceived(),
                now.getPinnedBytes(),
                now.getStalls(),
                now.getRefusals());
    }
}
