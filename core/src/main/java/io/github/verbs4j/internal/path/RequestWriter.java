package io.github.verbs4j.internal.path;

import io.github.verbs4j.internal.support.Guard;
import org.jspecify.annotations.Nullable;

/**
 * The posting half of a data path: gives checked requests to one queue of the device. Every method is called under that
 * queue's guard. Classes, not interfaces, since a call that has seen both paths is then cheaper.
 */
public abstract class RequestWriter {
    /** From {@link #postOne}: nothing was done, and the request needs {@link #post}. */
    public static final int DECLINED = Integer.MIN_VALUE;

    /**
     * How many requests of the current post the device has. The caller clears it, and the writer sets it as soon as
     * that is so, so that the caller knows even if an {@link Error} follows.
     */
    public int accepted;

    /** Its queue's ledger, if that completes in order. Set before the first post. */
    public @Nullable Retirer retirer;

    /** Its queue's guard, for a writer that has to post during a poll. Set before the first post. */
    public @Nullable Guard guard;

    /**
     * Posts requests, for which the queue has room.
     *
     * @param firstId the ticket and tag of the first, after which tickets run on; shared receives carry their own
     * @return 0, or an errno if not all were accepted
     */
    public abstract int post(Requests requests, long firstId);

    /**
     * A short cut for one send, write or read, which spares staging it. The arguments are its words in
     * {@link Requests}.
     *
     * @return as {@link #post}, or {@link #DECLINED}
     */
    public int postOne(long id, long header, long address, long range, long remoteAddress, long remoteKey) {
        return DECLINED;
    }

    /**
     * Whether a request with this {@link Opcode} may come with {@link Requests#FENCE}. If any may not, a read may not.
     */
    public boolean canFence(int opcode) {
        return true;
    }

    /** Gets ready for lists of this many requests, so that posting them allocates nothing. */
    public void admit(int capacity) {}

    /** Its queue pair has just reached RTR or RTS. */
    public void readyToReceive() {}

    /** The device has forgotten its requests, and starts again at the beginning of its queue. No poll is running. */
    public void reset() {}

    /** The queue has been destroyed, and its completions collected. No poll is running. It can be repeated. */
    public abstract void close();
}
