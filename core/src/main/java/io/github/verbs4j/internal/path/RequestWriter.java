package io.github.verbs4j.internal.path;

import io.github.verbs4j.internal.support.Guard;
import org.jspecify.annotations.Nullable;

/**
 * The posting half of a data path: gives checked requests to one queue of the device. Every method is called under that
 * queue's guard. Classes, not interfaces, since a call that has seen both paths is then cheaper.
 *
 * <p>A send queue's usual requests are {@linkplain #write written} in place, one by one, and the device learns of them
 * only as they are {@linkplain #submit submitted}. Any request can also come in a list, which is {@linkplain #post
 * posted} whole.
 */
public abstract class RequestWriter {
    /**
     * How many requests of the current post the device has. The caller clears it, and the writer sets it as soon as
     * that is so, so that the caller knows even if an {@link Error} follows.
     */
    public int accepted;

    /**
     * Where the next request will be written, and where the device's requests end, in a unit of the writer's choice. To
     * take back what has not been submitted, the caller sets the first to the second. That needs no call, which could
     * overflow the stack.
     */
    public int written;

    public int submitted;

    /** Its queue's ledger, if that completes in order. Set before the first post. */
    public @Nullable Retirer retirer;

    /** Its queue's guard, for a writer that has to post during a poll. Set before the first post. */
    public @Nullable Guard guard;

    /**
     * Posts requests, for which the queue has room. Nothing may wait to be submitted.
     *
     * @param firstId the ticket and tag of the first, after which tickets run on, unless each request carries its own
     * @return 0, or an errno if not all were accepted
     */
    public abstract int post(Requests requests, long firstId);

    /**
     * As {@link #post}, on SRD, for {@code count} sends with these ids. They are like the one that is staged, and their
     * ranges follow one another from its own on.
     */
    public int postConsecutive(Requests staged, long[] ids, int count) {
        throw notASendQueue();
    }

    /**
     * Writes a send, a write or a read after those that have been written. It takes effect with its last store. The
     * arguments are its words in {@link Requests}.
     */
    public void write(long id, long header, long address, long range, long remoteAddress, long remoteKey) {
        throw notASendQueue();
    }

    /**
     * As {@link #write}, for {@code count} requests whose tickets count up, and whose ranges follow one another. After
     * an {@link Error} it has written none.
     */
    public void writeConsecutive(
            long firstId, long header, long address, long range, long remoteAddress, long remoteKey, int count) {
        int before = written;
        long length = Requests.upper(range);
        try {
            for (int i = 0; i < count; i++) {
                long id = firstId + i * RequestId.NEXT_TICKET;
                write(id, header, address + i * length, range, remoteAddress + i * length, remoteKey);
            }
        } catch (Throwable thrown) {
            written = before;
            throw thrown;
        }
    }

    /** For runs of such requests on a connection, with this header and this key of the peer's. */
    public Stencil stencil(long header, long remoteKey) {
        return new Stencil(this, header, remoteKey);
    }

    /** Has the device complete the request that was written last, which from now on has this id. */
    public void signalLast(long id) {
        throw notASendQueue();
    }

    /**
     * Gives the device the {@code count} requests that have been written.
     *
     * @return 0, or an errno if not all were accepted
     */
    public int submit(int count) {
        throw notASendQueue();
    }

    private static RuntimeException notASendQueue() {
        return new IllegalStateException("Only a send queue takes this request");
    }

    /**
     * Lays out receives that will be posted again and again, if that makes posting them cheaper.
     *
     * @return whether it has, and so takes {@link #repost}
     */
    public boolean prepareToRepost(Requests receives) {
        return false;
    }

    /**
     * As {@link #post}, for {@code count} of the receives that were prepared. Their indexes are in a ring whose size is
     * a power of two, from {@code first} on.
     *
     * @param lap unless it is 0, each of them was also posted this many receives before
     */
    public int repost(Requests receives, long[] indexes, int first, int count, long firstId, int lap) {
        throw new IllegalStateException("No receives were prepared");
    }

    /**
     * Whether a request with this {@link Opcode} may come with {@link Requests#FENCE}. If any may not, a read may not.
     */
    public boolean canFence(int opcode) {
        return true;
    }

    /** Gets ready for this many requests at once, so that posting them allocates nothing. */
    public void admit(int capacity) {}

    /** Its queue pair has just reached RTR or RTS. */
    public void readyToReceive() {}

    /** The device has forgotten its requests, and starts again at the beginning of its queue. No poll is running. */
    public void reset() {}

    /** The queue has been destroyed, and its completions collected. No poll is running. It can be repeated. */
    public abstract void close();
}
