package io.github.verbs4j.stream.internal;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.Worker;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Background;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * One connection, for any thread. No method blocks, except while the JVM exits. A thread that finds nothing to do has
 * {@link #waitFor}, and an event loop has a {@link StreamSelector}.
 */
public final class Stream {
    // The bits of readiness.
    public static final int READABLE = 1;
    public static final int WRITABLE = 2;
    public static final int INPUT_ENDED = 4;

    /** For a driver that an Error interrupts with a read or a write half done. */
    public final ErrorFlag errorFlag;

    final Worker worker;
    final Polling polling;

    private final Connection connection;
    private final InetSocketAddress remote;
    private final Closing closing;
    private final KeepAlive keepAlive;

    /** It is its own lock, which also guards the fields below that are not volatile. */
    private final Protocol protocol;

    private volatile Settings settings;
    private volatile boolean inLongWrite;
    private boolean disconnecting;

    /** How often a writer has run out of room, and whether the last one did. */
    private long stalls;

    private boolean isStalled;

    /**
     * Takes over the wire and the connection.
     *
     * @param remote the peer's address, with the host name that the user gave
     * @param release runs once the wire is closed, and must bear being repeated
     */
    Stream(
            Wire wire,
            Protocol protocol,
            Connection connection,
            InetSocketAddress remote,
            Settings settings,
            Runnable release) {
        worker = wire.worker;
        this.protocol = protocol;
        this.connection = connection;
        this.remote = remote;
        this.settings = settings;
        errorFlag = protocol.errorFlag;
        keepAlive = new KeepAlive(protocol);
        closing = new Closing(protocol, wire, () -> {
            OpenStreams.remove(this);
            worker.signal();
            release.run();
        });
        polling = new Polling(worker, protocol, closing, this::react);
    }

    /** If it throws, {@link #discard} the stream. */
    void start() {
        OpenStreams.add(this);
        Runnable disconnected = this::disconnected;
        CompletableFuture<?> _ = connection.disconnected().thenRun(() -> Background.persist(disconnected));
        keepAlive.setPeriod(settings.keepAlive());
        synchronized (protocol) {
            protocol.post();
            polling.moveToBackground();
            react();
        }
        ExitHook.cover(this);
    }

    public InetSocketAddress localAddress() {
        return connection.localAddress();
    }

    public InetSocketAddress remoteAddress() {
        return remote;
    }

    public DataPath dataPath() {
        return worker.completionQueue().dataPath();
    }

    /** The one that the peer gave as it connected. */
    public long password() {
        return protocol.password;
    }

    Traffic traffic() {
        synchronized (protocol) {
            return new Traffic(protocol.out.position(), protocol.in.received(), stalls);
        }
    }

    public Settings settings() {
        return settings;
    }

    /**
     * Takes what has arrived, up to the room in {@code target}. Bytes that came before a failure are given first.
     *
     * @return how many; 0 if there are none yet, and -1 after the last
     */
    public int read(ByteBuffer target) throws IOException {
        synchronized (protocol) {
            requireOpen();
            if (protocol.in.available() < target.remaining()) {
                polling.poll();
            }
            if (errorFlag.raised) {
                requireIntact();
            }
            if (protocol.in.discards()) {
                return -1;
            }
            if (protocol.in.available() > 0 || !target.hasRemaining()) {
                return take(target);
            }
            if (protocol.inputEnded) {
                return -1;
            }
            requireIntact();
            return 0;
        }
    }

    private int take(ByteBuffer target) {
        try {
            int count = protocol.in.read(target);
            if (protocol.in.owesGrant()) {
                protocol.post();
            }
            polling.afterRead();
            return count;
        } catch (VirtualMachineError shortage) {
            // The caller will not learn of the bytes that have left the ring.
            errorFlag.raised = true;
            throw shortage;
        }
    }

    /** How many bytes have been found to be there. */
    public int available() {
        synchronized (protocol) {
            return protocol.in.available();
        }
    }

    /**
     * Takes up to one transfer's worth of the bytes for which the peer has room, and returns how many. They leave at
     * the latest with the next {@link #flush}.
     */
    public int append(ByteBuffer source) throws IOException {
        synchronized (protocol) {
            requireOpen();
            int wanted = source.remaining();
            int room = protocol.room(wanted);
            if (room < wanted) {
                polling.poll();
                room = protocol.room(wanted);
            }
            if (protocol.end.shutDown) {
                throw new SocketException("Socket output is shutdown");
            }
            if (protocol.peerClosed) {
                return protocol.lateWrite.drop(source, protocol.in.available() > 0, settings.sendBuffer());
            }
            requireIntact();
            int count = Math.min(wanted, room);
            gather(source, count, count == room);
            stalls += count == 0 && wanted > 0 && !isStalled ? 1 : 0;
            isStalled = count == 0 && wanted > 0;
            return count;
        }
    }

    /**
     * Takes all of {@code source}, for which {@link #append} has no room, to send it when the peer has. It does so only
     * as far as TCP's send buffer would, for programs that expect a short write to be taken whole.
     *
     * @param following how many more bytes the write has. Nothing is gained by keeping a part.
     */
    public void keep(ByteBuffer source, long following) {
        synchronized (protocol) {
            if (!protocol.isOver() && !protocol.end.isShut() && !protocol.end.exiting) {
                protocol.unsent.add(source, following, settings.sendBuffer());
            }
        }
    }

    private void gather(ByteBuffer source, int count, boolean post) {
        try {
            protocol.out.gather(source, count);
            if (post) {
                protocol.postGathered();
            }
        } catch (VirtualMachineError shortage) {
            // The caller will not learn how many bytes were taken.
            errorFlag.raised = true;
            throw shortage;
        }
    }

    /** Posts what has been appended. While the JVM exits, it also waits until the peer's device has confirmed it. */
    public void flush() throws IOException {
        synchronized (protocol) {
            protocol.lateWrite.end();
            if (closing.hasReleased()) {
                return;
            }
            protocol.post();
            if (!protocol.end.exiting) {
                return;
            }
        }
        boolean inTime = awaitConfirmation(System.nanoTime() + ExitHook.LIMIT_NANOS);
        synchronized (protocol) {
            if (!inTime) {
                throw new SocketException("Connection timed out");
            }
            if (!protocol.peerClosed) {
                requireIntact();
            }
        }
    }

    /** The short way: sends all of {@code source} if it can leave at once as one transfer, and else does nothing. */
    public boolean trySend(ByteBuffer source) {
        synchronized (protocol) {
            int length = source.remaining();
            if (inLongWrite || protocol.end.exiting || length == 0 || protocol.room(length) < length) {
                return false;
            }
            gather(source, length, true);
            return true;
        }
    }

    /** Whether the peer is known to wait for its user to read. One that is paused says nothing, nor does a C peer. */
    public boolean isPeerFull() {
        synchronized (protocol) {
            return protocol.peerIsFull;
        }
    }

    /** Keeps {@link #trySend} out from between the caller's appends, until {@link #endLongWrite}. */
    public void beginLongWrite() {
        inLongWrite = true;
    }

    public void endLongWrite() {
        inLongWrite = false;
    }

    /** Takes the completions that are there, and returns the readiness. */
    public int poll() {
        synchronized (protocol) {
            polling.poll();
            return readiness();
        }
    }

    /** A wait for one of these bits of readiness. It can be used again and again, by any threads. */
    public Wait waitFor(int bits) {
        BooleanSupplier ready = () -> (poll() & bits) != 0;
        return deadline -> polling.await(ready, deadline);
    }

    void joinEventLoop() {
        synchronized (protocol) {
            polling.joinEventLoop();
        }
    }

    void leaveEventLoop() {
        synchronized (protocol) {
            polling.leaveEventLoop();
        }
    }

    /** As {@link #poll}, in a turn of its {@link StreamSelector}. */
    int pollInEventLoop() {
        synchronized (protocol) {
            polling.pollInEventLoop();
            return readiness();
        }
    }

    private int readiness() {
        boolean writable = protocol.room(0) > 0 || protocol.peerClosed || protocol.end.shutDown;
        if (protocol.end.closing || protocol.failure() != null) {
            return READABLE | WRITABLE | INPUT_ENDED;
        }
        boolean ended = protocol.inputEnded || protocol.in.discards();
        return (ended ? READABLE | INPUT_ENDED : protocol.in.available() > 0 ? READABLE : 0)
                | (writable ? WRITABLE : 0);
    }

    /** Acts on a close or a failure. It is called under the lock. */
    private void react() {
        if (protocol.end.closing) {
            closing.check();
        } else if (!disconnecting && protocol.failure() != null) {
            // The peer must learn of it.
            Background.submit(Background.commands(), this::disconnect);
            disconnecting = true;
        }
    }

    private void disconnect() {
        try {
            connection.disconnect();
        } catch (ResourceClosedException closed) {
            // That has ended it too.
        }
    }

    private void disconnected() {
        synchronized (protocol) {
            if (!closing.hasReleased()) {
                protocol.connectionEnded();
                react();
            }
        }
        worker.signal();
    }

    /** Ends it, for a driver that cannot go on. The peer finds a reset. */
    public void fail(Exception cause) {
        change(() -> protocol.fail(cause));
    }

    /** Probes the peer this often from now on; zero for never. */
    public void keepAlive(Duration period) {
        keepAlive.setPeriod(period);
    }

    /** Changes the sizes that the buffers may grow to. Larger ones shrink as they are next used. */
    public void resizeBuffers(int receiveBytes, int sendBytes) {
        if (receiveBytes == settings.receiveBuffer() && sendBytes == settings.sendBuffer()) {
            return;
        }
        change(() -> {
            settings = settings.withBuffers(receiveBytes, sendBytes);
            protocol.in.resize(settings);
            protocol.out.resize(settings);
            polling.afterRead();
        });
    }

    /** Drops what has arrived and what will. Reads find the end. */
    public void shutdownInput() {
        change(protocol.in::discardAll);
    }

    /** Tells the peer, after the bytes that have been appended, that there will be no more. */
    public void shutdownOutput() {
        change(() -> protocol.end.shutDown = true);
        confirmIfExiting();
    }

    /**
     * Tells the peer, after the bytes that have been appended, and frees everything in the background. The peer's reads
     * find the end. If bytes are unread here, its writes then find the connection reset, as on TCP.
     *
     * @return completes once all is free, with whether the peer is known to have been given every byte
     */
    public CompletableFuture<Boolean> close() {
        change(() -> {
            if (!protocol.end.closing) {
                polling.advance();
                protocol.end.resets = protocol.in.available() > 0;
                protocol.end.shutDown |= protocol.end.resets;
            }
            protocol.end.closing = true;
            polling.afterClose();
            protocol.in.discardAll();
            keepAlive.setPeriod(Duration.ZERO);
        });
        confirmIfExiting();
        return closing.outcome();
    }

    /** Closes it without waiting for the bytes in flight. The peer finds the connection reset. */
    public CompletableFuture<Boolean> abort() {
        synchronized (protocol) {
            protocol.end.resets = true;
            protocol.end.closing = true;
            // After the announcement of an exit, the peer would take a plain disconnection for an orderly close.
            if (!protocol.end.hasAnnouncedExit()) {
                closing.release();
            }
        }
        return close();
    }

    /** As {@link #abort}, for a stream that nobody will wait for. */
    public void discard() {
        CompletableFuture<?> _ = abort();
    }

    void prepareForExit() {
        change(() -> protocol.end.exiting = true);
    }

    private void confirmIfExiting() {
        synchronized (protocol) {
            if (!protocol.end.exiting) {
                return;
            }
        }
        boolean _ = awaitConfirmation(System.nanoTime() + ExitHook.LIMIT_NANOS);
    }

    /** Waits until the process could end without loss. Returns false if the deadline came first. */
    boolean awaitConfirmation(long deadline) {
        Wait confirmation = until -> polling.await(this::isConfirmed, until);
        return confirmation.uninterruptiblyUntil(deadline);
    }

    private boolean isConfirmed() {
        synchronized (protocol) {
            polling.poll();
            return protocol.end.closing ? closing.hasReleased() : protocol.needsNoConfirmation();
        }
    }

    private void change(Runnable step) {
        synchronized (protocol) {
            step.run();
            if (!closing.hasReleased()) {
                protocol.post();
                react();
            }
        }
        worker.signal();
    }

    private void requireOpen() throws ClosedChannelException {
        if (protocol.end.closing) {
            throw new ClosedChannelException();
        }
    }

    private void requireIntact() throws SocketException {
        Exception failure = protocol.failure();
        if (failure != null) {
            react();
            throw SocketErrors.ofStream(failure);
        }
    }

    @Override
    public String toString() {
        return "the stream from " + localAddress() + " to " + remoteAddress();
    }
}
