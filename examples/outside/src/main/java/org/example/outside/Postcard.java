package org.example.outside;

import io.github.verbs4j.Completion;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** Writes text into a peer's memory. */
final class Postcard {
    private static final Duration LIMIT = Duration.ofSeconds(30);

    private Postcard() {}

    static void write(RcQueuePair pair, String text, RemoteBuffer target)
            throws InterruptedException, TimeoutException {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        try (MemoryRegion source = pair.domain().allocate(bytes.length)) {
            source.buffer(0, bytes.length).put(bytes);
            pair.write(1, source, 0, bytes.length, target, 0);
            pair.sendCompletions().awaitOne(Completion::requireSuccess, LIMIT);
        }
    }
}
