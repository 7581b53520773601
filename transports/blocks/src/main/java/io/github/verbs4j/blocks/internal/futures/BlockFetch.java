package io.github.verbs4j.blocks.internal.futures;

import io.github.verbs4j.blocks.internal.client.BlockBuffer;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A fetch whose buffer goes to the caller.
 *
 * @param <B> the API's block
 */
public final class BlockFetch<B> extends FutureJob {
    public final CompletableFuture<B> future = new CompletableFuture<>();

    private final Function<BlockBuffer, B> newBlock;

    /** It is kept so that a second run, after an {@link Error}, can tell whether the future has it already. */
    private @Nullable B block;

    public BlockFetch(TicketFields ticket, Function<BlockBuffer, B> newBlock) {
        super(ticket, false, null, 0);
        this.newBlock = newBlock;
    }

    @Override
    protected boolean isCancelled() {
        return future.isDone();
    }

    @Override
    public boolean mayBlock() {
        return future.getNumberOfDependents() > 0;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void run() {
        RuntimeException failure = failure();
        if (failure != null) {
            freeMemory();
            future.completeExceptionally(failure);
            return;
        }
        block = block == null ? newBlock.apply(buffer()) : block;
        if (!future.complete(block) && (future.isCompletedExceptionally() || future.resultNow() != block)) {
            freeMemory();
        }
    }
}
