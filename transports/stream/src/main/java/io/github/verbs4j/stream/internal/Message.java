package io.github.verbs4j.stream.internal;

/**
 * What one end tells the other: 3 bits of operation and 29 of value. It travels as a write's immediate data, or on
 * iWARP, which has none, in a send of its own after the write.
 *
 * <p>{@link #SEND_BUFFER}, {@link #EXITING}, {@link #RESET} and {@link #FULL} are not in rsockets. They go only to a
 * peer whose {@link Greeting} says that it is verbs4j.
 */
final class Message {
    /** The value is how many bytes have been written to the ring. */
    static final int DATA = 0;

    /** The value's low 16 bits are the number at which data messages must stop. A new target may have come with it. */
    static final int CREDIT = 4;

    /** The value is the size of the sender's send buffer, which the receiver holds for it. It uses a credit. */
    static final int SEND_BUFFER = 5;

    /** The value is one of those below. */
    static final int CONTROL = 7;

    /** The sender has closed, and neither reads nor writes. */
    static final int DISCONNECT = 0;

    static final int KEEP_ALIVE = 1;

    /** The sender writes no more. */
    static final int SHUTDOWN = 2;

    /** The sender's process is exiting, and confirms each further write. The connection's end will be its close. */
    static final int EXITING = 3;

    /** The sender has closed with bytes unread, or has aborted. */
    static final int RESET = 4;

    /** The sender holds all the unread bytes that it will, and offers no room until its user reads. */
    static final int FULL = 5;

    private static final int VALUE_BITS = 29;

    private Message() {}

    static int of(int operation, int value) {
        return operation << VALUE_BITS | value;
    }

    static int operation(int message) {
        return message >>> VALUE_BITS;
    }

    static int value(int message) {
        return message & ((1 << VALUE_BITS) - 1);
    }
}
