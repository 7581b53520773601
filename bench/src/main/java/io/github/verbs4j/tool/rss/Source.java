package io.github.verbs4j.tool.rss;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Port;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RawPacketQueuePair;
import io.github.verbs4j.tool.cli.Failure;
import java.time.Duration;

/** What {@code rss_bw} sends. It does so in bursts, each finished before the next. */
sealed interface Source permits Flows, Replay {
    /** The size of a burst. */
    int IN_FLIGHT = 64;

    /** Lets a sender wait for its receiver. */
    interface Pace {
        void after(long sent) throws InterruptedException;
    }

    /** Sends for about this long, and returns how many packets there were. */
    long send(Duration time, Pace pace) throws InterruptedException;

    static RawPacketQueuePair frameSender(ProtectionDomain domain, Port port) {
        return domain.rawPacketQueuePair()
                .port(port.number())
                .sendDepth(IN_FLIGHT)
                .receiveDepth(1)
                .create();
    }

    static void awaitSends(CompletionQueue completions, int count) throws InterruptedException {
        for (int left = count; left > 0; ) {
            int ended = completions.await(Completion::requireSuccess, left, Duration.ofSeconds(10));
            if (ended == 0) {
                throw new Failure("The device has stopped sending. Check the link with 'verbs4j doctor'.");
            }
            left -= ended;
        }
    }
}
