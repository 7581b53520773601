package io.github.verbs4j.stream.internal;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.RequestFailedException;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The state of both directions of a stream, and how completions and the owner's wishes change it. It never blocks, and
 * is for one thread at a time. Whatever goes wrong with the peer or the device becomes its {@link #failure}.
 */
final class Protocol implements CompletionHandler {
    private static final int POLL_LIMIT = 64;

    /** In the id of a control message, beside the position that the stream had reached. */
    private static final long CONFIRMS = 1L << 62;

    private static final long ENDS = 1L << 61;

    /** Made ahead, since it is needed when the JVM has no memory or stack left. */
    @SuppressWarnings("StaticAssignmentOfThrowable")
    private static final Exception CUT_SHORT = new IOException("the JVM ran out of memory or stack while sending");

    final Inbound in;
    final Outbound out;
    private final Wire wire;

    /** On iWARP the end that accepted may not send until the other has. */
    private boolean maySend;

    /** The peer has said that it writes no more; and that it reads no more either. */
    boolean inputEnded;

    boolean peerClosed;

    // What the owner has asked for.
    boolean discardsInput;
    boolean outputShut;
    boolean closing;

    private boolean shutdownSent;
    private boolean disconnectSent;

    /** The position before which every byte is known to have left. */
    private long confirmed;

    /** Whether the request with this end's last message has completed. */
    boolean saidGoodbye;

    /** The first cause, which is never changed. */
    @Nullable
    Exception failure;

    /** A flushed request says only that there was a cause, which may be further on in the completion queue. */
    private boolean flushed;

    Protocol(Wire wire, Settings settings, Greeting peer, boolean accepted) {
        this.wire = wire;
        in = new Inbound(wire, settings);
        out = new Outbound(wire, settings, peer);
        maySend = !(wire.isIwarp && accepted);
        wire.meet(peer);
    }

    boolean isOver() {
        return failure != null || peerClosed;
    }

    /** Whether there is work that takes further calls of {@link #advance}, though the owner may make none. */
    boolean hasBacklog() {
        boolean unsent = out.hasUnposted() || (outputShut && !shutdownSent) || owesGrant();
        return !isOver() && (unsent || closing || (discardsInput && !inputEnded));
    }

    private boolean owesGrant() {
        return in.owesGrant() && !inputEnded;
    }

    /** Whether the peer has been given every byte, as far as can be known. */
    boolean hasDelivered() {
        return confirmed == out.position() || (peerClosed && !out.hasUnposted());
    }

    /** Takes the completions that are there, and posts what they make possible. Returns whether there were any. */
    boolean advance() {
        int count = poll();
        if (count > 0 && (hasBacklog() || wire.needsReceives() || discardsInput)) {
            post();
        }
        return count > 0;
    }

    private int poll() {
        try {
            int count = wire.completions.poll(this, POLL_LIMIT);
            if (flushed) {
                endWith(new SocketException("Connection reset"));
            }
            return count;
        } catch (VerbsException | ResourceClosedException deviceGone) {
            fail(deviceGone);
            return 0;
        }
    }

    /** As {@link #advance}, until nothing is left, and asks for an event with the next completion. */
    boolean arm() {
        boolean any = false;
        boolean interrupted = false;
        // After a failure no completion matters, and a dead device would throw for ever.
        for (boolean more = true; more && failure == null; ) {
            try {
                more = wire.completions.await(this, POLL_LIMIT, Duration.ZERO) > 0;
                any |= more;
                if (flushed) {
                    endWith(new SocketException("Connection reset"));
                }
                post();
            } catch (InterruptedException e) {
                interrupted = true;
            } catch (VerbsException | ResourceClosedException deviceGone) {
                fail(deviceGone);
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return any || failure != null;
    }

    /** Takes all that the device has finished, and fails with {@code cause} unless that shows a better one. */
    void endWith(Exception cause) {
        try {
            while (wire.completions.poll(this, POLL_LIMIT) > 0) {
                // The handler has done the work.
            }
        } catch (VerbsException | ResourceClosedException deviceGone) {
            fail(deviceGone);
        }
        fail(cause);
    }

    private void fail(Exception cause) {
        if (failure == null) {
            failure = cause;
        }
    }

    @Override
    public void onCompletion(Completion completion) {
        try {
            if (!completion.isSuccess()) {
                failed(completion);
            } else if (!Wire.isReceive(completion)) {
                sent(completion.id());
            } else if (!(failure instanceof ProtocolException)) {
                received(wire.messageOf(completion));
            }
        } catch (RequestFailedException | ProtocolException cause) {
            fail(cause);
        }
    }

    private void failed(Completion completion) {
        if (completion.status() == CompletionStatus.FLUSHED) {
            flushed = true;
        } else {
            Completion _ = completion.requireSuccess();
        }
    }

    private void sent(long id) {
        long position = id & ~(CONFIRMS | ENDS);
        out.completed(position);
        confirmed = (id & CONFIRMS) != 0 ? position : confirmed;
        saidGoodbye |= (id & ENDS) != 0;
    }

    private void received(int message) throws ProtocolException {
        maySend = true;
        int value = Message.value(message);
        switch (Message.operation(message)) {
            case Message.DATA -> {
                if (inputEnded) {
                    throw new ProtocolException("the peer wrote after it had shut its output down");
                }
                in.arrived(value);
            }
            case Message.CREDIT -> out.credit((char) value);
            default -> control(message);
        }
    }

    private void control(int message) throws ProtocolException {
        if (Message.operation(message) != Message.CONTROL || Message.value(message) > Message.SHUTDOWN) {
            throw new ProtocolException("the peer sent the unknown message 0x" + Integer.toHexString(message));
        }
        inputEnded |= Message.value(message) != Message.KEEP_ALIVE;
        peerClosed |= Message.value(message) == Message.DISCONNECT;
    }

    /** Posts whatever is due and has room: receives, grants, data, and after the last data a control message. */
    void post() {
        if (discardsInput) {
            in.skip(in.available());
        }
        if (isOver() || !maySend || disconnectSent) {
            return;
        }
        try {
            while (wire.needsReceives()) {
                wire.refillReceives();
            }
            while (owesGrant() && wire.hasRoomForControl()) {
                in.grant();
            }
            out.post();
            if (outputShut && !out.hasUnposted() && wire.hasRoomForControl()) {
                postEnding();
            }
        } catch (ProtocolException violation) {
            fail(violation);
        } catch (VerbsException | IllegalStateException refused) {
            endWith(refused);
        } catch (VirtualMachineError shortage) {
            // Nobody can tell what was posted, and going on might send bytes twice.
            failure = CUT_SHORT;
            throw shortage;
        }
    }

    /** Returns whether it has taken the bytes. */
    boolean trySend(ByteBuffer source) {
        if (outputShut || isOver() || !out.canSendAtOnce(source.remaining())) {
            return false;
        }
        int _ = out.append(source);
        post();
        return true;
    }

    private void postEnding() {
        long id = out.position() | CONFIRMS;
        if (closing) {
            wire.tell(Message.of(Message.CONTROL, Message.DISCONNECT), id | ENDS, true);
            disconnectSent = true;
        } else if (!shutdownSent) {
            wire.tell(Message.of(Message.CONTROL, Message.SHUTDOWN), id, true);
        }
        shutdownSent = true;
    }

    /** Makes the device find out whether the peer is still there. */
    void probe() {
        try {
            if (!isOver() && maySend && !disconnectSent && wire.hasRoomForData()) {
                wire.probe();
            }
        } catch (VerbsException | IllegalStateException refused) {
            endWith(refused);
        }
    }
}
