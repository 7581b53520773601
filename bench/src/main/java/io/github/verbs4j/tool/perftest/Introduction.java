package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RequestQueue;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.tool.exchange.PeerFailure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The datagram by which a client tells a server where to answer. Its immediate data is the queue pair's number. */
final class Introduction {
    private static final int PAYLOAD = Integer.BYTES;

    private final UdQueuePair pair;
    private final Duration patience;
    private final MemoryRegion buffer;

    Introduction(UdQueuePair pair, Duration patience) {
        this.pair = pair;
        this.patience = patience;
        buffer = pair.domain().allocate(RouteHeader.BYTES + PAYLOAD, Access.LOCAL_WRITE);
    }

    void make(Destination server) throws InterruptedException {
        pair.sendWithImmediate(0, buffer, 0, PAYLOAD, server, pair.number(), SendFlags.NONE);
        await(pair.sendCompletions(), Completion::requireSuccess);
    }

    void expect() {
        RequestQueue queue =
                pair.sharedReceives().isPresent() ? pair.sharedReceives().get() : pair;
        queue.receive(0, buffer, 0, RouteHeader.BYTES + PAYLOAD);
    }

    Destination take() throws InterruptedException {
        List<Destination> sender = new ArrayList<>();
        await(pair.receiveCompletions(), received -> sender.add(pair.createReplyDestination(received, buffer, 0)));
        return sender.getFirst();
    }

    private void await(CompletionQueue queue, CompletionHandler handler) throws InterruptedException {
        if (queue.await(handler, 1, patience) == 0) {
            throw PeerFailure.silent(patience);
        }
    }
}
