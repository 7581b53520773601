package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** Writes a greeting from one queue pair to another. Its argument is a device. */
public final class FirstWrite {
    private FirstWrite() {}

    public static void main(String[] arguments) throws InterruptedException, TimeoutException {
        try (Context context = Verbs.open(arguments[0])) {
            ProtectionDomain domain = context.createProtectionDomain();
            MemoryRegion source = domain.allocate(4096);
            MemoryRegion target = domain.allocate(4096, Access.REMOTE_WRITE);

            // Between hosts, send localAddress().toBytes() and remoteBuffer().toBytes() by any means.
            RcQueuePair near = domain.rcQueuePair().create();
            RcQueuePair far = domain.rcQueuePair().create();
            near.connect(far.localAddress());
            far.connect(near.localAddress());

            source.segment().setString(0, "Hello, RDMA");
            near.write(1, source, 0, 12, target.remoteBuffer(), 0);
            near.sendCompletions().awaitOne(Completion::requireSuccess, Duration.ofSeconds(5));
            System.out.println(target.segment().getString(0));
        }
    }
}
