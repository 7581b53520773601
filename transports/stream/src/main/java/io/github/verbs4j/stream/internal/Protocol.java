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
import org.jspecify.annotations.Nullable;

/**
 * The state of both directions of a stream, and how completions and the owner's wishes change it. It never blocks, and
 * is for one thread at a time. Whatever goes wrong with the peer or the device becomes its {@link #failure}.
 */
final class Protocol implements CompletionHandler {
    /** Made ahead, since it is needed when the JVM has no memory or stack left. */
    @SuppressWarnings("StaticAssignmentOfThrowable")
    private static final Exception CUT_SHORT =
            new IOException("the JVM ran out of memory or stack in the middle of a read or a write");

    final Inbound in;
    final Outbound out;
    final Unsent unsent = new Unsent();
    final OutputEnd end;
    final LateWrite lateWrite = new LateWrite();
    final ErrorFlag errorFlag = new ErrorFlag();

    /** The one that the peer gave. */
    final long password;

    private final Wire wire;

    /** On iWARP the end that accepted may not send until the other has. */
    private boolean maySend;

    /** The peer has said that it writes no more; and that it reads no more either. */
    boolean inputEnded;

    boolean peerClosed;

    /** The peer has said that it offers no room until its user reads. */
    boolean peerIsFull;

    /** Set by each completion. The owner clears it once it has acted, so that an Error only puts that off. */
    boolean hasProgressed;

    /** The peer's process is exiting, so the connection's end will be an orderly one. */
    private boolean peerIsExiting;

    /** The position before which every byte is known to have reached the peer while it was open. */
    private long confirmed;

    /** The first cause, which is never changed. */
    private @Nullable Exception failure;

    /** A flushed request says only that there was a cause, which may be further on in the completion queue. */
    private boolean flushed;

    Protocol(Wire wire, Settings settings, Greeting peer, boolean accepted) {
        this.wire = wire;
        password = peer.password();
        wire.meet(peer);
        in = new Inbound(wire, settings);
        out = new Outbound(wire, settings, peer);
        end = new OutputEnd(wire, in, out, unsent);
        maySend = !(wire.isIwarp && accepted);
        wire.pair.onCompletion(this);
    }

    @Nullable
    Exception failure() {
        return errorFlag.raised ? CUT_SHORT : failure;
    }

    boolean isOver() {
        return peerClosed || failure() != null;
    }

    /** Whether the peer is known to have been given every byte. */
    boolean hasDelivered() {
        // A C peer on iWARP has completed a request once TCP has it. That it then hung up is the only further sign.
        boolean certain = wire.confirmsArrival() || isOver() || out.position() == 0;
        boolean arrived = (confirmed == out.position() && certain) || (peerClosed && out.isAcknowledged());
        return arrived && unsent.isEmpty() && !lateWrite.hasDropped();
    }

    /** Whether the peer has confirmed all that it can. */
    boolean needsNoConfirmation() {
        return isOver() || isMute() || end.isDone();
    }

    /** A C peer on iWARP that has not spoken yet may never do so. Nothing has been written to it. */
    boolean isMute() {
        return !maySend && !wire.peerIsVerbs4j;
    }

    /** Takes the completions that are there, and posts what they make possible. Returns {@link #hasProgressed}. */
    boolean advance() {
        int _ = poll();
        if (hasProgressed) {
            if (flushed) {
                connectionEnded();
            }
            post();
        }
        return hasProgressed;
    }

    private int poll() {
        try {
            return wire.worker.poll();
        } catch (VerbsException | ResourceClosedException deviceGone) {
            fail(deviceGone);
            return 0;
        } catch (VirtualMachineError shortage) {
            // A completion counts as handled once its handler has been called, so a message may have been lost.
            errorFlag.raised = true;
            throw shortage;
        }
    }

    /** For a wire that is being closed, whose flushed requests would keep a selector from sleeping. */
    void discardCompletions() {
        wire.pair.onCompletion(_ -> {});
        drain();
    }

    /** The peer or the kernel has ended the connection. What arrived before that still counts. */
    void connectionEnded() {
        drain();
        if (failure() == null) {
            inputEnded |= peerIsExiting;
            peerClosed |= peerIsExiting;
            fail(new SocketException("Connection reset"));
        }
    }

    /** The queue pair has refused a request, and the completion queue may tell why. */
    private void refused(RuntimeException refusal) {
        drain();
        if (flushed) {
            connectionEnded();
        }
        fail(refusal);
    }

    private void drain() {
        while (poll() > 0) {
            // The handler has done the work.
        }
    }

    void fail(Exception cause) {
        if (failure == null) {
            failure = cause;
        }
    }

    @Override
    public void onCompletion(Completion completion) {
        hasProgressed = true;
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
        long position = Wire.positionOf(id);
        out.completed(position);
        if (wire.showsArrival(id) && !isOver()) {
            confirmed = Math.max(confirmed, position);
        }
        if (Wire.isConfirmation(id)) {
            end.confirmed();
        }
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
            case Message.CREDIT -> {
                out.credit((char) value);
                peerIsFull = false;
            }
            case Message.CONTROL -> control(message);
            case Message.SEND_BUFFER -> in.peerHasSendBuffer(extension(message));
            default -> throw unknown(message);
        }
    }

    private void control(int message) throws ProtocolException {
        switch (Message.value(message)) {
            case Message.KEEP_ALIVE -> {}
            case Message.SHUTDOWN -> inputEnded = true;
            case Message.DISCONNECT -> {
                inputEnded = true;
                peerClosed = true;
            }
            default -> {
                switch (extension(message)) {
                    case Message.EXITING -> peerIsExiting = true;
                    case Message.FULL -> peerIsFull = true;
                    case Message.RESET -> fail(new SocketException("Connection reset"));
                    default -> throw unknown(message);
                }
            }
        }
    }

    /** The value of a message that only verbs4j sends. */
    private int extension(int message) throws ProtocolException {
        if (!wire.peerIsVerbs4j) {
            throw unknown(message);
        }
        return Message.value(message);
    }

    private static ProtocolException unknown(int message) {
        return new ProtocolException("the peer sent the unknown message 0x" + Integer.toHexString(message));
    }

    /** How many bytes can be gathered for the next transfer now. {@code wanted} is how many the caller has. */
    int room(int wanted) {
        try {
            return maySend && !isOver() && !end.isShut() && unsent.isEmpty() ? out.room(wanted) : 0;
        } catch (ProtocolException violation) {
            fail(violation);
        } catch (ResourceClosedException deviceGone) {
            fail(deviceGone);
        }
        return 0;
    }

    /** Posts whatever is due and has room: gathered bytes, receives, grants, and the messages that end the output. */
    void post() {
        try {
            if (failure() == null && maySend && !end.hasSentLast()) {
                out.post();
                if (!unsent.isEmpty() && !peerClosed) {
                    sendUnsent();
                }
                keepFlowing();
                end.post();
            }
        } catch (ProtocolException violation) {
            fail(violation);
        } catch (VerbsException | IllegalStateException refusal) {
            refused(refusal);
        } catch (VirtualMachineError shortage) {
            // Nobody can tell what was posted, and going on might send bytes twice.
            errorFlag.raised = true;
            throw shortage;
        }
    }

    /** As {@link #post}, for a caller that has only gathered bytes, for which there was {@link #room}. */
    void postGathered() {
        try {
            out.post();
        } catch (VerbsException | IllegalStateException refusal) {
            refused(refusal);
        }
    }

    private void sendUnsent() throws ProtocolException {
        if (end.closing || end.exiting) {
            out.askForAllRoom();
        }
        out.send(unsent);
    }

    private void keepFlowing() {
        if (peerClosed || (end.closing && unsent.isEmpty())) {
            return;
        }
        while (wire.needsReceives()) {
            wire.refillReceives();
        }
        while (in.owesGrant() && !inputEnded && wire.hasRoomForControl()) {
            in.grant();
        }
        in.tellIfFull();
        out.maintain();
    }

    /** Gives the peer room that the user has not made. */
    void moveToHeap() {
        try {
            in.moveToHeap();
        } catch (VirtualMachineError shortage) {
            // The bytes may be both on the heap and in the ring.
            errorFlag.raised = true;
            throw shortage;
        }
        post();
    }

    /** Makes the device find out whether the peer is still there. */
    void probe() {
        post();
        try {
            if (!isOver() && maySend && !end.hasSentLast() && wire.hasRoomForData()) {
                wire.probe();
            }
        } catch (VerbsException | IllegalStateException refusal) {
            refused(refusal);
        }
    }
}
