package org.example.rpc;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.cm.Endpoint;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** One end of a conversation in which the two ends take turns, so that one buffer each way is enough. */
final class Link implements AutoCloseable {
    static final int MAX_MESSAGE = 1 << 16;

    private final RcQueuePair pair;
    private final MemoryRegion incoming;
    private final MemoryRegion outgoing;
    private final ResourceGroup resources;
    private final Duration timeout;
    private int length;

    /** Posts its receive at once: on iWARP a message that finds none ends the connection. */
    Link(Endpoint endpoint, Duration timeout) {
        this.timeout = timeout;
        ProtectionDomain domain = endpoint.domain();
        resources = domain.createResourceGroup();
        try {
            incoming = resources.adopt(domain.allocate(MAX_MESSAGE, Access.LOCAL_WRITE));
            outgoing = resources.adopt(domain.allocate(MAX_MESSAGE));
            pair = resources.adopt(
                    endpoint.rcQueuePair().sendDepth(1).receiveDepth(1).create());
            pair.receive(0, incoming, 0, MAX_MESSAGE);
        } catch (RuntimeException e) {
            resources.close();
            throw e;
        }
    }

    RcQueuePair queuePair() {
        return pair;
    }

    void send(byte[] message) throws InterruptedException, TimeoutException {
        outgoing.buffer(0, message.length).put(message);
        pair.send(0, outgoing, 0, message.length);
        pair.sendCompletions().awaitOne(Completion::requireSuccess, timeout);
    }

    /** A message that is too long for the buffer fails the receive, so the length can be trusted. */
    byte[] receive() throws InterruptedException, TimeoutException {
        pair.receiveCompletions()
                .awaitOne(done -> length = done.requireSuccess().byteCount(), timeout);
        byte[] message = new byte[length];
        incoming.buffer(0, length).get(message);
        pair.receive(0, incoming, 0, MAX_MESSAGE);
        return message;
    }

    /** Closing the queue pair also ends its connection. */
    @Override
    public void close() {
        resources.close();
    }
}
