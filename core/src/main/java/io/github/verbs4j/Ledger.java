package io.github.verbs4j;

import io.github.verbs4j.internal.support.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The requests that are outstanding on one queue. The poster alone, under the queue's guard, moves the head; the poller
 * alone moves the tail.
 *
 * <p>Most queues complete in order, so a ticket is just a position, and one completion retires all before it. A shared
 * receive queue does not; there the ring holds free tickets, in the order that they came back.
 */
final class Ledger {
    private static final VarHandle HEAD = Fields.handle(MethodHandles.lookup(), "head", long.class);
    private static final VarHandle TAIL = Fields.handle(MethodHandles.lookup(), "tail", long.class);

    final RequestQueue queue;
    final int depth;

    /** Set as the ledger is attached to its completion queue. */
    long tag;

    long failures;

    private final int mask;
    private final int width;

    /** For each slot, the caller's id and then the {@link RequestNote}. */
    private final long[] entries;

    private final int[] further;
    private final int @Nullable [] freeTickets;
    private final int[] liveTickets;

    private long head;
    private long tail;

    /** {@code width} is how many further serials one request can have. */
    Ledger(RequestQueue queue, int depth, int width, boolean inOrder) {
        this.queue = queue;
        this.depth = depth;
        this.width = width;
        int slots = Integer.highestOneBit(Math.max(depth, 2) * 2 - 1);
        mask = slots - 1;
        entries = new long[2 * slots];
        further = new int[slots * width];
        liveTickets = new int[inOrder ? 0 : slots];
        int[] free = new int[liveTickets.length];
        for (int slot = 0; slot < free.length; slot++) {
            free[slot] = slot;
            liveTickets[slot] = noTicket(slot);
        }
        freeTickets = inOrder ? null : free;
    }

    long posted() {
        return (long) HEAD.getAcquire(this);
    }

    long retired() {
        return (long) TAIL.getAcquire(this);
    }

    int outstanding() {
        long retired = retired();
        return Math.clamp(posted() - retired, 0, depth);
    }

    boolean isInOrder() {
        return freeTickets == null;
    }

    /** For the poster. */
    boolean hasRoomFor(int count) {
        return head + count - retired() <= depth;
    }

    /** Enters requests, and gives each its native id. It comes before the post, which a poller may overtake. */
    void enter(RequestList requests) {
        if (requests.hasFurther || freeTickets != null) {
            enterAny(requests);
        } else {
            // The first stands apart, since setting up the loop would cost a single request more than entering it.
            int ticket = (int) head;
            enter(requests.first, ticket);
            for (long item = requests.item(1), end = requests.item(requests.count);
                    item != end;
                    item += requests.stride) {
                enter(item, ++ticket);
            }
        }
        HEAD.setRelease(this, head + requests.count);
    }

    private void enter(long item, int ticket) {
        long note = RequestList.note(item);
        entries[idPlace(ticket)] = RequestList.callersId(item);
        entries[notePlace(ticket)] = note;
        RequestList.setNativeId(item, RequestId.of(tag, note, ticket));
    }

    /** Masking by the array's own length spares its bounds check. */
    private int idPlace(int ticket) {
        return (2 * ticket) & (entries.length - 1);
    }

    private int notePlace(int ticket) {
        return (2 * ticket + 1) & (entries.length - 1);
    }

    private void enterAny(RequestList requests) {
        for (int i = 0; i < requests.count; i++) {
            int ticket = ticketAt(head + i);
            enter(requests.item(i), ticket);
            System.arraycopy(
                    requests.further,
                    i * width,
                    further,
                    (ticket & mask) * width,
                    RequestNote.furtherCount(entries[notePlace(ticket)]));
            if (freeTickets != null) {
                liveTickets[ticket & mask] = ticket;
            }
        }
    }

    /** Takes back the newest requests, which the provider refused. */
    void withdraw(int count) {
        if (freeTickets != null) {
            for (long position = head - count; position < head; position++) {
                int slot = ticketAt(position) & mask;
                liveTickets[slot] = noTicket(slot);
            }
        }
        HEAD.setRelease(this, head - count);
    }

    private int ticketAt(long position) {
        return freeTickets == null ? (int) position : freeTickets[(int) position & mask];
    }

    /** A value that no ticket of this slot can have. */
    private static int noTicket(int slot) {
        return ~slot;
    }

    boolean isOutstanding(int ticket) {
        long head = posted();
        long tail = retired();
        return freeTickets == null
                ? Integer.toUnsignedLong(ticket - (int) tail) < head - tail
                : liveTickets[ticket & mask] == ticket;
    }

    /** Ends an outstanding request, and returns the caller's id for it. */
    long retire(int ticket) {
        long id = entries[idPlace(ticket)];
        if (freeTickets == null) {
            TAIL.setRelease(this, tail + (ticket - (int) tail) + 1);
        } else {
            liveTickets[ticket & mask] = noTicket(ticket & mask);
            freeTickets[(int) tail & mask] = ticket + mask + 1;
            TAIL.setRelease(this, tail + 1);
        }
        return id;
    }

    /**
     * Retires and finishes the entries from {@code entry} on for as long as they are the usual kind: reported successes
     * of this queue, which is in order. Returns the first that is not.
     */
    long retireUsual(long entry, long end, long stride) {
        if (freeTickets != null) {
            return entry;
        }
        long position = tail;
        long limit = posted();
        for (; entry != end; entry += stride) {
            long id = CompletionBuffer.id(entry);
            long passed = Integer.toUnsignedLong(RequestId.ticket(id) - (int) position);
            if (!RequestId.isReported(id, tag) || !CompletionBuffer.isSuccess(entry) || passed >= limit - position) {
                break;
            }
            CompletionBuffer.finish(entry, entries[idPlace(RequestId.ticket(id))], id);
            position += passed + 1;
        }
        TAIL.setRelease(this, position);
        return entry;
    }

    /** The native id that an outstanding request was posted with. */
    long nativeId(int ticket) {
        return RequestId.of(tag, entries[notePlace(ticket)], ticket);
    }

    /** The outstanding tickets that pass a test, oldest first if the queue is in order. Posting must be held off. */
    int[] tickets(IntPredicate test) {
        long first = freeTickets == null ? retired() : 0;
        int candidates = freeTickets == null ? (int) (posted() - first) : liveTickets.length;
        int[] found = new int[0];
        int count = 0;
        for (int i = 0; i < candidates; i++) {
            int ticket = freeTickets == null ? (int) first + i : liveTickets[i];
            if ((freeTickets == null || (ticket & mask) == i) && test.test(ticket)) {
                found = count == found.length ? Arrays.copyOf(found, 2 * count + 1) : found;
                found[count++] = ticket;
            }
        }
        return Arrays.copyOf(found, count);
    }

    boolean names(int ticket, int serial) {
        long note = entries[notePlace(ticket)];
        for (int i = 0; i < RequestNote.furtherCount(note); i++) {
            if (further[(ticket & mask) * width + i] == serial) {
                return true;
            }
        }
        return RequestNote.serial(note) == serial;
    }
}
