package io.github.verbs4j.blocks.internal.futures;

import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;

/** A fetch into the caller's region, or a put from it. */
public final class RegionTransfer extends FutureJob {
    private final TransferState transfer;

    public RegionTransfer(
            TicketFields ticket, boolean isPut, MemoryRegion region, long offset, TransferState transfer) {
        super(ticket, isPut, region, offset);
        this.transfer = transfer;
    }

    @Override
    protected void onProgress(long bytes) {
        transfer.advanceTo(bytes);
    }

    @Override
    protected boolean isCancelled() {
        return transfer.future.isDone();
    }

    @Override
    public boolean mayBlock() {
        return transfer.future.getNumberOfDependents() > 0;
    }

    @Override
    public void run() {
        transfer.end(failure());
    }
}
