package io.github.verbs4j.internal.queue;

import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.path.Retirer;

/** The ledger of a queue that completes in order: a ticket is a position, and one completion retires all before it. */
final class OrderedLedger extends PositionLedger implements Retirer {
    /** For each slot, the caller's id; and for a send, after it the {@link RequestId#KIND}. */
    final long[] entries;

    /** 1 for sends, whose slots have two words, and else 0. */
    private final int slotShift;

    OrderedLedger(SubmissionQueue queue, int depth, boolean sends) {
        super(queue, depth);
        slotShift = sends ? 1 : 0;
        entries = new long[slotsFor(depth) << slotShift];
    }

    /** Masking by the array's own length spares its bounds checks. */
    @Override
    long enter(Requests requests) {
        long[] words = requests.words;
        long[] slots = entries;
        long position = head;
        int count = requests.count;
        int mask = slots.length - 1;
        long firstId;

        if (slotShift == 0) {
            int slot = (int) position;
            for (int at = 0, end = count * Requests.RECEIVE_WORDS; at < end; at += Requests.RECEIVE_WORDS) {
                slots[slot++ & mask] = words[at + Requests.CALLERS_ID];
            }
            firstId = RequestId.of((int) position, tag | RequestId.kind(Opcode.RECEIVE));
        } else {
            int slot = 2 * (int) position;
            for (int at = 0, end = count * Requests.SEND_WORDS; at < end; at += Requests.SEND_WORDS) {
                long header = words[at + Requests.HEADER];
                slots[slot & mask] = words[at + Requests.CALLERS_ID];
                slots[(slot + 1) & mask] = header;
                slot += 2;
            }
            firstId = RequestId.of((int) position, tag);
        }
        HEAD.setRelease(this, position + count);
        return firstId;
    }

    /** As {@link #enter}, for one send. {@code position} is the head. */
    void enterSend(long position, long callersId, long header) {
        long[] slots = entries;
        slots[(2 * (int) position + 1) & (slots.length - 1)] = header;
        slots[(2 * (int) position) & (slots.length - 1)] = callersId;
        HEAD.setRelease(this, position + 1);
    }

    /** The same for {@code count} sends, whose callers' ids count up. */
    void enterSends(long position, long firstCallersId, long header, int count) {
        long[] slots = entries;
        int slot = 2 * (int) position;
        long end = firstCallersId + count;
        for (long id = firstCallersId; id != end; id++, slot += 2) {
            slots[(slot + 1) & (slots.length - 1)] = header;
            slots[slot & (slots.length - 1)] = id;
        }
        HEAD.setRelease(this, position + count);
    }

    /** Makes the last send one whose success is reported, if {@code reported}. Returns its id. */
    long amendLastSend(boolean reported) {
        int ticket = (int) head - 1;
        int place = (2 * ticket + 1) & (entries.length - 1);
        long header = reported ? entries[place] & ~RequestId.UNSIGNALLED : entries[place];
        long id = Requests.sendId(RequestId.of(ticket, tag), header);
        entries[place] = header;
        return id;
    }

    /**
     * As {@link #enter}, for receives whose callers' ids are in a ring from {@code first} on. Returns whether each has
     * the id of the receive one {@link #lap} before it.
     */
    @SuppressWarnings("ReferenceEquality")
    boolean enterReceives(long[] ids, int first, int count) {
        long[] slots = entries;
        long position = head;
        boolean same = true;
        boolean inPlace = ids == slots && (((int) position - first) & (slots.length - 1)) == 0;
        for (int i = inPlace ? count : 0; i != count; i++) {
            int slot = ((int) position + i) & (slots.length - 1);
            long id = ids[(first + i) & (ids.length - 1)];
            if (slots[slot] != id) {
                slots[slot] = id;
                same = false;
            }
        }
        HEAD.setRelease(this, position + count);
        return same;
    }

    /** After how many receives it comes back to the same slot. */
    int lap() {
        return entries.length;
    }

    @Override
    boolean isOutstanding(int ticket) {
        long retired = tail;
        return Integer.toUnsignedLong(ticket - (int) retired) < head - retired;
    }

    @Override
    long callersId(int ticket) {
        return entries[(ticket << slotShift) & (entries.length - 1)];
    }

    @Override
    void retire(int ticket) {
        long retired = tail;
        TAIL.setRelease(this, retired + (ticket - (int) retired) + 1);
    }

    @Override
    public boolean retireSuccess(long id, long[] words, int at) {
        long position = tail;
        int ticket = RequestId.ticket(id);
        long earlier = Integer.toUnsignedLong(ticket - (int) position);
        if (!RequestId.isSignalled(id) || earlier >= head - position || holds != null) {
            return false;
        }
        words[at + Completions.CALLERS_ID] = callersId(ticket);
        TAIL.setRelease(this, position + earlier + 1);
        return true;
    }

    @Override
    public boolean retireReceives(long firstId, int count, long[] words, int at) {
        long position = tail;
        int ticket = RequestId.ticket(firstId);
        if (ticket != (int) position || count > head - position || holds != null) {
            return false;
        }
        long[] slots = entries;
        int end = at + count * Completions.PLAIN_WORDS;
        for (int place = at, slot = ticket; place != end; place += Completions.PLAIN_WORDS, slot++) {
            words[place + Completions.CALLERS_ID] = slots[slot & (slots.length - 1)];
        }
        TAIL.setRelease(this, position + count);
        return true;
    }

    /**
     * Retires completions from {@code start} on for as long as they are the usual kind: signalled successes of this
     * queue. Returns the place of the first that is not.
     */
    int retireUsual(Completions completions, int start) {
        long[] words = completions.words;
        long[] slots = entries;
        long position = tail;
        int next = (int) position;
        int limit = (int) head;
        int end = completions.filled;
        int stride = completions.stride;
        int at = start;
        do {
            long id = words[at + Completions.ID];
            int ticket = RequestId.ticket(id);
            // Tickets wrap, so they are compared by their differences.
            if (!RequestId.isSignalled(id, tag)
                    || ((ticket - next) | (limit - 1 - ticket)) < 0
                    || (int) words[at + Completions.STATUS] != Completions.SUCCESS) {
                break;
            }
            words[at + Completions.CALLERS_ID] = slots[(ticket << slotShift) & (slots.length - 1)];
            next = ticket + 1;
            at += stride;
        } while (at != end);
        TAIL.setRelease(this, position + (next - (int) position));
        return at;
    }

    @Override
    long nextToFlush() {
        int ticket = (int) tail;
        int kind = slotShift == 0
                ? RequestId.kind(Opcode.RECEIVE)
                : (int) entries[(2 * ticket + 1) & (entries.length - 1)] & RequestId.KIND;
        return RequestId.of(ticket, tag | kind);
    }

    @Override
    long firstOutstanding() {
        return tail;
    }
}
