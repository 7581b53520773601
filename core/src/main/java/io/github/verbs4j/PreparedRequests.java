package io.github.verbs4j;

import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.path.Stencil;
import io.github.verbs4j.internal.queue.SendList;
import io.github.verbs4j.internal.queue.SendQueue;
import io.github.verbs4j.internal.support.Ranges;
import org.jspecify.annotations.Nullable;

/**
 * Requests of one kind, on one queue pair and from one region, which differ only in their ranges. The domain, rights
 * and keys were checked as it was made. Each request is written straight to where the device or the provider will read
 * it, and waits there for {@link #submit}. None of that allocates. It is cheapest on a {@link Worker}.
 *
 * <p>Requests are {@linkplain SendFlags#UNSIGNALLED unsignalled}, except as {@code submit} says. They keep their order
 * with all others of the queue pair: any post or submit there also submits those that were added before it, and a reset
 * drops them. Closing the region or the queue pair ends its use.
 *
 * <p>{@linkplain SendFlags#INLINE Inline} data is copied at some time from adding to submitting, so leave it alone in
 * between.
 */
public abstract sealed class PreparedRequests permits PreparedSends, PreparedTransfers {
    final SendQueue queue;
    final Registration region;
    final Stencil stencil;

    /** For the same requests with immediate data. Reads have none. */
    final @Nullable Stencil withImmediate;

    private final long address;
    private final long size;
    private final int maxLength;

    PreparedRequests(QueuePair pair, MemoryRegion memory, int opcode, SendFlags flags, int remoteKey) {
        queue = pair.sends();
        region = memory.registration;
        long header = SendBits.header(opcode, flags.with(SendFlags.UNSIGNALLED), 0);
        address = queue.locate(header, region, 0, 0);
        size = memory.size();
        maxLength = queue.maxLength(header);
        long key = Integer.toUnsignedLong(remoteKey);
        stencil = queue.prepare(header, region, key);
        int immediateOpcode = opcode == Opcode.SEND ? Opcode.SEND_IMMEDIATE : Opcode.WRITE_IMMEDIATE;
        withImmediate = opcode == Opcode.READ
                ? null
                : queue.prepare(SendList.header(immediateOpcode, Requests.flags(header), 0), region, key);
    }

    /**
     * Gives the device what has been added, with one doorbell. The last request is signalled, and its completion stands
     * for all of them. It does nothing if none waits.
     */
    public final void submit() {
        queue.submit(true);
    }

    /** As {@link #submit}, with no completion unless a request fails. */
    public final void submitUnsignalled() {
        queue.submit(false);
    }

    /** Checks a range of the region, and returns its address. */
    final long locate(long offset, int length) {
        long rest = size - offset;
        return (offset | length | rest | (rest - length) | (maxLength - length)) >= 0
                ? address + offset
                : queue.locate(stencil.header, region, offset, length);
    }

    /** The same for {@code count} ranges that follow one another. */
    final long locate(long offset, int length, int count) {
        long first = locate(offset, length);
        long _ = region.locate(offset, (long) length * Ranges.check("A count", count, 0, Integer.MAX_VALUE), 0);
        return first;
    }

    /** Adds a request whose ranges have been checked. */
    final boolean addImmediate(long id, long localAddress, int length, long remoteAddress, int immediate) {
        if (withImmediate == null) {
            throw new IllegalStateException("A read carries no immediate data");
        }
        return queue.add(withImmediate, id, region, localAddress, length, remoteAddress, Opcode.immediate(immediate));
    }
}
