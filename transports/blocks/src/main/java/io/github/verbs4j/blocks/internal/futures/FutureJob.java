package io.github.verbs4j.blocks.internal.futures;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.blocks.internal.CallbackQueue;
import io.github.verbs4j.blocks.internal.client.Job;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import org.jspecify.annotations.Nullable;

/** A job whose result goes to a future. Running it gives out the result, and frees the memory that nobody gets. */
public abstract class FutureJob extends Job implements CallbackQueue.Task {
    /** Whether it is in the {@link CallbackQueue} or has been, so that an {@link Error} does not queue it twice. */
    boolean isQueued;

    FutureJob(TicketFields ticket, boolean isPut, @Nullable MemoryRegion region, long offset) {
        super(ticket, isPut, region, offset);
    }
}
