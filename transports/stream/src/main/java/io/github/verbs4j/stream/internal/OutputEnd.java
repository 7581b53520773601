package io.github.verbs4j.stream.internal;

/**
 * The messages that follow a stream's last bytes, for a shutdown, a close or the JVM's exit. None needs room or a
 * credit from the peer, and each is confirmed by the peer's device, so none waits for the peer's user to read.
 */
final class OutputEnd {
    private final Wire wire;
    private final Inbound in;
    private final Outbound out;
    private final Unsent unsent;

    // What the owner has asked for.
    boolean shutDown;
    boolean closing;
    boolean exiting;

    /** Whether closing must show the peer a reset. */
    boolean resets;

    private boolean sentShutdown;
    private boolean sentExiting;
    private boolean sentLast;

    /** The position up to which a confirmation has been asked for, and how many have yet to come. */
    private long confirming;

    private int unconfirmed;

    OutputEnd(Wire wire, Inbound in, Outbound out, Unsent unsent) {
        this.wire = wire;
        this.in = in;
        this.out = out;
        this.unsent = unsent;
    }

    boolean isShut() {
        return shutDown || closing;
    }

    boolean hasSentLast() {
        return sentLast;
    }

    /** Whether the peer would take the end of the connection for an orderly close. */
    boolean hasAnnouncedExit() {
        return sentExiting;
    }

    /** Whether all that the owner has asked for has been sent and confirmed. */
    boolean isDone() {
        return !isDue() && unsent.isEmpty() && unconfirmed == 0;
    }

    private boolean isDue() {
        return !sentLast && (closing || owesShutdown() || owesExiting() || (exiting && confirming < out.position()));
    }

    private boolean owesShutdown() {
        return shutDown && !sentShutdown;
    }

    private boolean owesExiting() {
        return exiting && !sentExiting && wire.peerIsVerbs4j;
    }

    void post() {
        while (isDue() && unsent.isEmpty() && wire.hasRoomForControl()) {
            long position = out.position();
            if (owesShutdown()) {
                wire.tellAndConfirm(Message.of(Message.CONTROL, Message.SHUTDOWN), position);
                sentShutdown = true;
            } else if (closing) {
                postLast(position);
                sentLast = true;
            } else if (owesExiting()) {
                wire.tellAndConfirm(Message.of(Message.CONTROL, Message.EXITING), position);
                sentExiting = true;
            } else {
                wire.confirm(position);
            }
            confirming = position;
            unconfirmed++;
        }
    }

    private void postLast(long position) {
        boolean reset = resets && wire.peerIsVerbs4j;
        if (!reset && wire.peerIsVerbs4j) {
            // This end will be gone when the peer wants to know whether all of its bytes arrived.
            in.returnCredits();
        }
        wire.tellAndConfirm(Message.of(Message.CONTROL, reset ? Message.RESET : Message.DISCONNECT), position);
    }

    void confirmed() {
        unconfirmed--;
    }
}
