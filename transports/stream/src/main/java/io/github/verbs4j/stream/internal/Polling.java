package io.github.verbs4j.stream.internal;

/**
 * Sees to it that somebody polls a stream: its user's threads while they come, and otherwise the
 * {@link BackgroundPoller}. The peer's writes depend on that, since it is polling that returns credits and room.
 *
 * <p>A queue that is not armed is visited in each round. If no user has polled it since the last one, the background
 * thread arms it, and answers its events until a user comes back. So busy streams take no events, and idle ones no
 * visits. All methods but {@link #onEvent} are called under the stream's lock.
 */
final class Polling {
    private final Protocol protocol;
    private final Closing closing;
    private final Runnable react;
    private final BackgroundPoller.Request request = new BackgroundPoller.Request(this::visit);

    /** Whether the next completion is sure to raise an event. */
    private volatile boolean armed;

    /** Whether the background thread answers events. */
    private volatile boolean inBackground;

    private boolean userHasPolled;
    private long offersAtLastVisit;

    /** {@code react} is run under the lock when polling may have found a failure or finished a close. */
    Polling(Protocol protocol, Closing closing, Runnable react) {
        this.protocol = protocol;
        this.closing = closing;
        this.react = react;
    }

    void poll() {
        if (!closing.hasReleased()) {
            userIsHere();
            userHasPolled = true;
            if (protocol.advance() || protocol.failure() != null) {
                react.run();
            }
        }
    }

    void arm() {
        userIsHere();
        userHasPolled = true;
        armQueue();
    }

    void afterRead() {
        userIsHere();
        if (protocol.in.holdsPeerUp()) {
            request.visitInNextRound();
        }
    }

    private void userIsHere() {
        if (inBackground && !protocol.end.closing) {
            inBackground = false;
        }
    }

    /** For a stream that has no user yet, or none any more. */
    void leaveToBackground() {
        inBackground = true;
        armQueue();
    }

    private void armQueue() {
        if (closing.hasReleased()) {
            return;
        }
        armed = true;
        try {
            protocol.arm();
            react.run();
        } catch (VirtualMachineError shortage) {
            armed = false;
            request.visitInNextRound();
            throw shortage;
        }
        if (protocol.in.holdsPeerUp()) {
            request.visitInNextRound();
        }
    }

    /** On any thread. */
    void onEvent() {
        armed = false;
        if (inBackground) {
            request.visitNow();
        } else {
            request.visitInNextRound();
        }
    }

    private void visit() {
        synchronized (protocol) {
            if (closing.hasReleased()) {
                return;
            }
            boolean userIsAway = inBackground;
            if (!armed && (inBackground || !userHasPolled)) {
                leaveToBackground();
            }
            userHasPolled = false;
            if (!closing.hasReleased() && !protocol.isOver()) {
                makeRoom(userIsAway);
                if (!armed || protocol.in.holdsPeerUp()) {
                    request.visitInNextRound();
                }
            }
            react.run();
        }
    }

    /** A reader that gets through half of the ring in each round is left to itself, which spares it a copy. */
    private void makeRoom(boolean userIsAway) {
        if (protocol.in.holdsPeerUp() && (userIsAway || protocol.in.offers() == offersAtLastVisit)) {
            protocol.moveToHeap();
        }
        offersAtLastVisit = protocol.in.offers();
    }
}
