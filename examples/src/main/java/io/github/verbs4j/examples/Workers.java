package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedSends;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.Worker;
import io.github.verbs4j.WorkerSelector;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Streams messages between two queue pairs, on one worker and then on two. Its argument is a device. */
public final class Workers {
    private static final int SIZE = 256;
    private static final int MESSAGES = 1000;

    private Workers() {}

    public static void main(String[] arguments) throws InterruptedException {
        try (Context context = Verbs.open(arguments[0])) {
            onOneWorker(context);
            onTwoWorkers(context);
        }
    }

    private static void onOneWorker(Context context) throws InterruptedException {
        ProtectionDomain domain = context.createProtectionDomain();
        MemoryRegion outbox = domain.allocate(SIZE * MESSAGES);
        MemoryRegion inbox = domain.allocate(SIZE * 128, Access.LOCAL_WRITE);
        AtomicLong received = new AtomicLong();

        try (Worker worker = context.createWorker()) {
            RcQueuePair near = domain.rcQueuePair().worker(worker).create();
            RcQueuePair far = domain.rcQueuePair().worker(worker).create();
            far.receiveInto(
                    inbox,
                    SIZE,
                    done -> received.addAndGet(done.requireSuccess().byteCount()));
            near.connect(far.localAddress());
            far.connect(near.localAddress());

            PreparedSends sends = near.prepareSends(outbox);
            for (long next = 0; received.get() < SIZE * MESSAGES; ) {
                while (next < MESSAGES && sends.add(next, next * SIZE, SIZE)) {
                    next++;
                }
                sends.submit();
                worker.await(Duration.ofSeconds(1));
            }
        }
        System.out.println(received + " bytes arrived");
    }

    private static void onTwoWorkers(Context context) throws InterruptedException {
        ProtectionDomain domain = context.createProtectionDomain();
        MemoryRegion memory = domain.allocate(SIZE, Access.REMOTE_WRITE);

        try (WorkerSelector selector = new WorkerSelector()) {
            for (long id = 0; id < 2; id++) {
                Worker worker = context.createWorker();
                RcQueuePair pair = domain.rcQueuePair().worker(worker).create();
                pair.onCompletion(done -> System.out.println("Write " + done.id() + ": " + done.status()));
                selector.add(worker);

                pair.connect(pair.localAddress());
                pair.write(id, memory, 0, 8, memory.remoteBuffer(), 8);
            }
            for (int handled = 0; handled < 2; ) {
                handled += selector.await(Duration.ofSeconds(1));
            }
        }
    }
}
