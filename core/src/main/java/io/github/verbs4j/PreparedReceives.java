package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.queue.CompletionBuffer;
import io.github.verbs4j.internal.queue.ReceiveQueue;
import io.github.verbs4j.internal.queue.Recycler;
import io.github.verbs4j.internal.support.Ranges;
import java.util.List;
import java.util.Objects;

/**
 * The receive buffers of a {@link Worker}'s queue, which are checked and laid out once. Get it from
 * {@link RequestQueue#receiveInto}.
 *
 * <p>A completion's {@linkplain Completion#id id} is the index of its buffer. The buffer is posted again once its
 * handler has returned or thrown, unless the handler {@linkplain #keep keeps} it. The handler also sees the receives
 * that fail or are flushed. Those are posted again as soon as the queue has been reset and takes receives. Closing the
 * region or the queue ends all that.
 */
public final class PreparedReceives {
    /**
     * One scatter entry of every buffer: that of buffer {@code i} has {@code length} bytes at {@code offset + i *
     * stride} of the region. With a stride of 0 all buffers share it.
     */
    public record Piece(long offset, int stride, int length) {
        /** Refuses a negative number. */
        public Piece {
            if ((offset | stride | length) < 0) {
                throw new IllegalArgumentException("A piece's offset, stride and length cannot be negative, as in "
                        + offset + ", " + stride + " and " + length);
            }
        }

        private long offsetOf(int index) {
            return offset + (long) index * stride;
        }
    }

    private static final int MAX_COUNT = 1 << 22;

    /** In a completion's id, which for a receive never has this bit: its buffer has been kept. */
    private static final int KEPT = RequestId.UNSIGNALLED;

    final Recycler recycler;

    private final CompletionHandler handler;
    private final Piece first;
    private final int count;
    private final Completion handingOutTo;

    /** The lower half of the ids of the completions that are being handed out. */
    private int queueAndKind = -1;

    /** Whether one of those has been kept. */
    private boolean hasKept;

    PreparedReceives(
            ReceiveQueue queue,
            Completion view,
            MemoryRegion region,
            int count,
            List<Piece> pieces,
            CompletionHandler handler) {
        handingOutTo = view;
        this.handler = requireNonNull(handler, "handler");
        this.count = Ranges.check("The number of buffers", count, 1, MAX_COUNT);
        Piece[] all = List.copyOf(pieces).toArray(Piece[]::new);
        Ranges.check(
                "The number of pieces in a buffer, which maxScatter limits,", all.length, 1, queue.limits.scatter());
        first = all[0];
        recycler = new Recycler(queue, region.registration, count, (list, index) -> {
            list.addReceive(index, region.registration, all[0].offsetOf(index), all[0].length);
            for (int piece = 1; piece < all.length; piece++) {
                list.extend(region.registration, all[piece].offsetOf(index), all[piece].length);
            }
        });
    }

    /** How many buffers there are. */
    public int count() {
        return count;
    }

    /** Where in the region a buffer starts. */
    public long offsetOf(long index) {
        return first.offsetOf((int) Objects.checkIndex(index, count));
    }

    /**
     * In the handler: keeps the completion's buffer from the device until it is {@linkplain #release released}.
     *
     * @return the buffer's index
     * @throws IllegalStateException if the completion is not of one of these buffers, or has been kept already
     */
    public int keep(Completion completion) {
        int index = (int) completion.id();
        int place = completion.current + Completions.ID;
        if (!completion.equals(handingOutTo) || (int) completion.words[place] != queueAndKind) {
            throw new IllegalStateException("Only the buffer that is in its handler can be kept, and only once");
        }
        recycler.keep(index);
        completion.words[place] |= KEPT;
        hasKept = true;
        return index;
    }

    /**
     * Posts a buffer that was kept, from any thread. It does nothing more once the queue has closed. If an
     * {@link Error} cuts it short, call it again: that posts the buffer, even if it is refused as released already.
     *
     * @throws IllegalStateException if it is not being kept
     */
    public void release(int index) {
        recycler.release(index);
    }

    /**
     * As {@link #release(int)} for {@code number} of the indexes, starting at {@code from}, with one doorbell. It
     * replaces each with -1 as it releases it, and passes over any -1, so a call that has thrown can be repeated.
     */
    public void release(int[] indexes, int from, int number) {
        recycler.release(indexes, from, number);
    }

    /** Gives the handler the buffer's next completions while they are of this queue, up to {@code most}. */
    int handOut(CompletionBuffer buffer, Completion view, int most) {
        long[] words = view.words;
        int stride = buffer.stride;
        int start = buffer.next;
        int end = Math.min(buffer.end, start + Math.min(most, buffer.capacity) * stride);
        int queue = (int) words[start + Completions.ID];
        queueAndKind = queue;
        hasKept = false;
        recycler.repostedInPlace = 0;
        int at = start;
        int given = 0;
        try {
            do {
                view.current = at;
                at += stride;
                given++;
                handler.onCompletion(view);
            } while (at != end && (int) words[at + Completions.ID] == queue);
            if (!hasKept) {
                recycler.repostInPlace(RequestId.ticket(words[start + Completions.ID]), given);
            }
        } finally {
            // This makes no call, so nothing that the handler throws can lose a buffer.
            buffer.next = at;
            view.current = Completion.OUTSIDE;
            long[] ring = recycler.handled.ring;
            int next = recycler.handled.end;
            int statuses = 0;
            for (int done = start + recycler.repostedInPlace * stride; done != at; done += stride) {
                if ((words[done + Completions.ID] & KEPT) == 0) {
                    ring[next++ & (ring.length - 1)] = words[done + Completions.CALLERS_ID];
                }
                statuses |= 1 << (int) words[done + Completions.STATUS];
            }
            recycler.handled.end = next;
            recycler.sawFlush |= (statuses & (1 << Completions.FLUSHED)) != 0;
        }
        return given;
    }
}
