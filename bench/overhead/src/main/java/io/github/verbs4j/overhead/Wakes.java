package io.github.verbs4j.overhead;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionChannel;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;

/**
 * What an event loop does for one completion: it waits on a channel's descriptor, and drains the channel. A cycle wakes
 * several channels once each, so that reading the clock does not count.
 */
final class Wakes implements Workload, CompletionHandler {
    private static final int CHANNELS = 16;

    private static final MemorySegment POLL =
            Linker.nativeLinker().defaultLookup().findOrThrow("poll");
    private static final int POLLIN = 1;
    private static final int TIMEOUT_MILLIS = 1000;

    private final CompletionChannel[] channels = new CompletionChannel[CHANNELS];
    private final RcQueuePair[] pairs = new RcQueuePair[CHANNELS];

    /** The address of a {@code struct pollfd} for each channel. */
    private final long[] watched = new long[CHANNELS];

    private final MemoryRegion region;
    private final RemoteBuffer remote;
    long sum;

    Wakes() {
        ProtectionDomain domain = Card.open();
        region = domain.allocate(CHANNELS * SIZE, Access.REMOTE_WRITE);
        remote = region.remoteBuffer();
        for (int i = 0; i < CHANNELS; i++) {
            channels[i] = domain.context().createCompletionChannel();
            CompletionQueue completions = domain.context()
                    .completionQueue(8 * CHANNELS)
                    .channel(channels[i])
                    .create();
            pairs[i] = Workload.looped(domain.rcQueuePair()
                    .sendDepth(4)
                    .receiveDepth(4)
                    .maxInline(0)
                    .completions(completions));
            watched[i] = Arena.global()
                    .allocateFrom(JAVA_INT, channels[i].descriptor(), POLLIN)
                    .address();
            // The first drain arms the queue.
            Workload.expect(0, channels[i].drain(this, BATCH));
        }
    }

    @Override
    public void complete() {
        for (int i = 0; i < CHANNELS; i++) {
            pairs[i].write(i, region, (long) i * SIZE, SIZE, remote, (long) i * SIZE);
        }
        Card.progress();
    }

    @Override
    public void run() {
        for (int i = 0; i < CHANNELS; i++) {
            if ((int) Card.call(POLL, watched[i], 1, TIMEOUT_MILLIS) != 1) {
                throw new IllegalStateException("A completion did not make its channel's descriptor readable");
            }
            Workload.expect(1, channels[i].drain(this, BATCH));
        }
    }

    @Override
    public int messages() {
        return CHANNELS;
    }

    @Override
    public void onCompletion(Completion done) {
        sum += done.requireSuccess().id();
    }
}
