package io.github.verbs4j.stream;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.stream.internal.Settings;
import java.time.Duration;

/**
 * The options of a stream, or of each that a listener accepts. The defaults work. Immutable; each {@code with} gives a
 * copy.
 */
public final class StreamOptions {
    private static final StreamOptions DEFAULTS = new StreamOptions(Settings.DEFAULTS);

    final Settings settings;

    private StreamOptions(Settings settings) {
        this.settings = settings;
    }

    /** Buffers of 128 KiB, a probe every 30 s, and 30 s to connect. */
    public static StreamOptions defaults() {
        return DEFAULTS;
    }

    /**
     * The sizes that the buffers grow to with traffic, each from 4 KiB to 64 MiB. Both bound the bytes in flight, so on
     * a long or fast path they should be twice the bandwidth times the round trip. A writer gets ahead of its reader by
     * its own send buffer and the reader's receive buffer.
     */
    public StreamOptions withBuffers(int receiveBytes, int sendBytes) {
        return new StreamOptions(settings.withBuffers(receiveBytes, sendBytes));
    }

    /** How often to probe the peer, which finds a dead host or link while nothing is being sent. Zero is never. */
    public StreamOptions withKeepAlive(Duration period) {
        return new StreamOptions(settings.withKeepAlive(period));
    }

    /** How many connections a listener makes ahead of {@code accept}, each with its buffers; 128 by default. */
    public StreamOptions withBacklog(int connections) {
        return new StreamOptions(settings.withBacklog(connections));
    }

    /** How to connect: the timeout, the source, the traffic class and so on. The private data is the stream's own. */
    public StreamOptions withConnection(CmOptions options) {
        return new StreamOptions(settings.withConnection(options));
    }
}
