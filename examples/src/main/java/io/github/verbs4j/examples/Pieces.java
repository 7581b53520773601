package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryAllocator;
import io.github.verbs4j.MemoryPiece;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** Sends from one piece of an allocator's memory to another. Its argument is a device. */
public final class Pieces {
    private Pieces() {}

    public static void main(String[] arguments) throws InterruptedException, TimeoutException {
        try (Context context = Verbs.open(arguments[0])) {
            ProtectionDomain domain = context.createProtectionDomain();
            RcQueuePair pair = domain.rcQueuePair().create();
            pair.connect(pair.localAddress());
            Duration patience = Duration.ofSeconds(30);

            MemoryAllocator allocator = domain.createAllocator(64 << 20, Access.LOCAL_WRITE);
            try (MemoryPiece out = allocator.allocate(8, patience);
                    MemoryPiece in = allocator.allocate(1500, patience)) {
                out.buffer().putLong(42);
                pair.receive(1, in.region(), in.offset(), 1500);
                pair.send(2, out.region(), out.offset(), 8);
                pair.sendCompletions().awaitOne(_ -> {}, patience);
                pair.receiveCompletions()
                        .awaitOne(_ -> System.out.println(in.buffer().getLong()), patience);
            }
            System.out.println(allocator.usage().pieces() + " pieces are open");
        }
    }
}
