package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.Context;
import io.github.verbs4j.Destination;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.Verbs;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** Reads a greeting in two halves from one SRD queue pair to another, and sends it back. It needs EFA. */
public final class SrdRead {
    private SrdRead() {}

    public static void main(String[] arguments) throws InterruptedException, TimeoutException {
        try (Context context = Verbs.open()) {
            ProtectionDomain domain = context.createProtectionDomain();
            MemoryRegion source = domain.allocate(4096, Access.REMOTE_READ);
            MemoryRegion target = domain.allocate(4096, Access.LOCAL_WRITE);
            MemoryRegion inbox = domain.allocate(4096, Access.LOCAL_WRITE);
            source.segment().setString(0, "Hello, EFA");

            SrdQueuePair near = domain.srdQueuePair().create();
            SrdQueuePair far = domain.srdQueuePair().create();
            Destination peer = near.createDestination(far.localAddress());
            // The end that only answers needs a destination too.
            Destination _ = far.createDestination(near.localAddress());

            near.newBatch(2)
                    .read(1, target, 0, 5, peer, source.remoteBuffer(), 0)
                    .read(2, target, 5, 6, peer, source.remoteBuffer(), 5)
                    .post();
            // Either may complete first, and says nothing of the other.
            near.sendCompletions().awaitOne(Completion::requireSuccess, Duration.ofSeconds(5));
            near.sendCompletions().awaitOne(Completion::requireSuccess, Duration.ofSeconds(5));

            far.receive(3, inbox, 0, 4096);
            near.send(4, target, 0, 11, peer);
            far.receiveCompletions().awaitOne(Completion::requireSuccess, Duration.ofSeconds(5));
            System.out.println(inbox.segment().getString(0));
        }
    }
}
