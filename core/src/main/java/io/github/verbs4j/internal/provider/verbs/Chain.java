package io.github.verbs4j.internal.provider.verbs;

import io.github.verbs4j.bindings.FastPath;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_recv_wr;
import io.github.verbs4j.bindings.generated.ibv_sge;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.path.Requests;
import java.lang.foreign.MemorySegment;

/**
 * A linked list of native work requests, laid out once and refilled for each post. Each is followed by its scatter
 * list. An {@code ibv_send_wr} starts with the same four fields as an {@code ibv_recv_wr}.
 */
public abstract class Chain extends RequestWriter {
    protected static final long ID = ibv_recv_wr.wr_id$offset();
    protected static final long ENTRY_COUNT = ibv_recv_wr.num_sge$offset();

    private static final long NEXT = ibv_recv_wr.next$offset();
    protected static final long ENTRY_SIZE = ibv_sge.sizeof();

    protected final long stride;

    /** The first work request. The word before it is where the provider names one that it refuses. */
    protected long first;

    private final MemorySegment function;
    private final long queue;
    private final long requestSize;
    private int capacity;

    /** The only work request whose link to the next may be cut. */
    private long last;

    protected Chain(NativeQueue target, MemorySegment function, long requestSize) {
        this.function = function;
        this.requestSize = requestSize;
        queue = target.handle();
        stride = requestSize + target.limits().scatter() * ENTRY_SIZE;
    }

    @Override
    public final void admit(int wanted) {
        if (wanted <= capacity) {
            return;
        }
        long former = first;
        long fresh = Libc.allocate(Long.BYTES + wanted * stride) + Long.BYTES;
        try {
            for (long request = fresh; request < fresh + wanted * stride; request += stride) {
                Memory.putLong(request, NEXT, request + stride);
                Memory.putLong(request, ibv_recv_wr.sg_list$offset(), request + requestSize);
            }
            first = fresh;
            last = fresh;
            capacity = wanted;
        } finally {
            free(first == fresh ? former : fresh);
        }
    }

    @Override
    public final void close() {
        free(first);
        first = 0;
    }

    private static void free(long firstRequest) {
        if (firstRequest != 0) {
            Libc.free(firstRequest - Long.BYTES);
        }
    }

    /** Writes an {@code ibv_sge}, and returns how many count: to some adapters a length of 0 means 2 GiB. */
    protected static int writeEntry(long request, long offset, long address, long range) {
        Memory.putLong(request, offset + ibv_sge.addr$offset(), address);
        Memory.putLong(request, offset + ibv_sge.length$offset(), Long.rotateLeft(range, Integer.SIZE));
        return Requests.upper(range) == 0 ? 0 : 1;
    }

    /** Adds the scatter entries after each request's first. */
    protected final void writeExtras(Requests requests) {
        for (int i = 0; i < requests.count; i++) {
            long request = first + i * stride;
            for (int extra = 0; extra < requests.extraCount(i); extra++) {
                long offset = requestSize + (1 + extra) * ENTRY_SIZE;
                writeEntry(request, offset, requests.extraAddress(i, extra), requests.extraRange(i, extra));
                Memory.putInt(request, ENTRY_COUNT, extra + 2);
            }
        }
    }

    /** Hands the work requests up to {@code lastWritten} to the provider. */
    protected final int submit(Requests requests, long lastWritten) {
        if (requests.scattered) {
            writeExtras(requests);
        }
        return submit(requests.count, lastWritten);
    }

    /** The same, for {@code count} work requests that are complete. */
    protected final int submit(int count, long lastWritten) {
        endAt(lastWritten);
        int result = FastPath.post(function, queue, first, first - Long.BYTES);
        accepted = count;
        written = 0;
        if (result != 0) {
            accepted = takeAccepted(count);
        }
        return result;
    }

    private void endAt(long lastWritten) {
        if (last != lastWritten) {
            Memory.putLong(last, NEXT, last + stride);
            last = lastWritten;
        }
        Memory.putLong(lastWritten, NEXT, 0);
    }

    private int takeAccepted(int count) {
        long refused = Memory.getLong(first - Long.BYTES);
        Memory.putLong(first - Long.BYTES, 0);
        // When rxe's doorbell fails, it has queued everything and names no request.
        return refused == 0 ? count : Math.clamp((refused - first) / stride, 0, count);
    }
}
