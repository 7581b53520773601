package io.github.verbs4j.stream.internal;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** The streams of this process that have not been freed, and the traffic of those that have. */
public final class OpenStreams {
    // This class's lock guards these. A stream's lock is taken after it, or without it.
    private static final Set<Stream> STREAMS = new HashSet<>();
    private static Traffic ofFreed = Traffic.NONE;
    private static long made;

    private OpenStreams() {}

    static synchronized void add(Stream stream) {
        if (STREAMS.add(stream)) {
            made++;
        }
    }

    static synchronized void remove(Stream stream) {
        Traffic sum = ofFreed.plus(stream.traffic());
        if (STREAMS.remove(stream)) {
            ofFreed = sum;
        }
    }

    static void forEach(Consumer<Stream> action) {
        List<Stream> now;
        synchronized (OpenStreams.class) {
            now = List.copyOf(STREAMS);
        }
        now.forEach(action);
    }

    public static synchronized int count() {
        return STREAMS.size();
    }

    /** How many there have ever been. */
    public static synchronized long made() {
        return made;
    }

    /** That of all the streams that there have been. */
    public static synchronized Traffic traffic() {
        return STREAMS.stream().map(Stream::traffic).reduce(ofFreed, Traffic::plus);
    }
}
