package io.github.verbs4j;

import io.github.verbs4j.internal.queue.Recipient;
import io.github.verbs4j.internal.support.Ranges;

/**
 * Where a datagram or a request on SRD goes: an address handle, and a queue pair behind it.
 *
 * <p>One from a {@code create} method has a handle of its own, and is closed when no longer needed. One from
 * {@link AddressHandle#destination} borrows its handle, so that many on one port can share it.
 */
public final class Destination implements AutoCloseable {
    /** The queue pair number that stands for every member of a multicast group. */
    public static final int MULTICAST = 0xffffff;

    final Recipient recipient;

    private final AddressHandle handle;

    private final boolean ownsHandle;

    Destination(AddressHandle handle, int queuePairNumber, int queueKey, boolean ownsHandle) {
        this.handle = handle;
        recipient = new Recipient(handle.loan, handle.handle, checkNumber(queuePairNumber), queueKey);
        this.ownsHandle = ownsHandle;
    }

    static int checkNumber(int queuePairNumber) {
        return Ranges.check("A queue pair number", queuePairNumber, 0, MULTICAST);
    }

    /** The way to the port. */
    public AddressHandle handle() {
        return handle;
    }

    /** The queue pair there. */
    public int queuePairNumber() {
        return recipient.queuePairNumber();
    }

    /** Its Q_Key. */
    public int queueKey() {
        return recipient.queueKey();
    }

    /** Closes the handle, unless that is borrowed. */
    @Override
    public void close() {
        if (ownsHandle) {
            handle.close();
        }
    }

    @Override
    public String toString() {
        return "queue pair " + queuePairNumber() + " at " + handle.path();
    }
}
