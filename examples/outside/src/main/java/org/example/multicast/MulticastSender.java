package org.example.multicast;

import io.github.verbs4j.Completion;
import io.github.verbs4j.Context;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.Mtu;
import java.net.InetAddress;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** Sends datagrams to one RoCE v2 multicast group, which it need not join. */
public final class MulticastSender implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private final ProtectionDomain domain;
    private final MemoryRegion buffer;
    private final UdQueuePair pair;
    private final Destination destination;

    /** Makes a sender with a queue pair of its own, which to a receiver is one flow. */
    public MulticastSender(Context context, InetAddress group) {
        domain = context.createProtectionDomain();
        try {
            buffer = domain.allocate(Mtu.MTU_4096.bytes());
            pair = domain.udQueuePair().sendDepth(1).receiveDepth(1).create();
            destination = pair.createDestination(group);
        } catch (RuntimeException e) {
            domain.close();
            throw e;
        }
    }

    /** Sends up to the port's MTU, and waits until it has left. Nothing tells whether it arrives. */
    public synchronized void send(byte[] payload) throws InterruptedException, TimeoutException {
        buffer.buffer(0, payload.length).put(payload);
        pair.send(0, buffer, 0, payload.length, destination);
        pair.sendCompletions().awaitOne(Completion::requireSuccess, TIMEOUT);
    }

    /** Closes the domain, and with it everything else. */
    @Override
    public void close() {
        domain.close();
    }
}
