package io.github.verbs4j.stream.internal;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Signal;
import io.github.verbs4j.internal.support.Wakeups;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One connection, for any thread. No method blocks. A driver that finds nothing to do calls {@link #arm}, looks once
 * more, and then sleeps until it is told of {@link #news}.
 *
 * <p>That loses no wake-up even among several drivers: a completion that one takes from another has raised the event
 * for which the other armed, and an event wakes them all.
 */
public final class Stream {
    // The bits of readiness.
    public static final int READABLE = 1;
    public static final int WRITABLE = 2;
    public static final int INPUT_ENDED = 4;

    /** How long a driver polls before it sleeps. With one CPU that would only hold up what it waits for. */
    public static final long SPIN_NANOS = Runtime.getRuntime().availableProcessors() > 1 ? 20_000 : 0;

    /** Raised after each event, and each change that no completion brings. */
    public final Signal news = new Signal();

    private final Wire wire;
    private final Connection connection;
    private final Settings settings;
    private final Closing closing;
    private final AtomicBoolean tendingIsDue = new AtomicBoolean();

    /** It is its own lock, which also guards the fields below that are not volatile. */
    private final Protocol protocol;

    private volatile Runnable listener = () -> {};

    /** Whether there is a backlog and no driver, so that the library's threads must answer events. */
    private volatile boolean unattended;

    private volatile boolean inLongWrite;
    private boolean disconnecting;
    private @Nullable Future<?> nextProbe;
    private Duration keepAlive = Duration.ZERO;

    /** Takes over the wire and the connection. {@code release} runs once they are closed. */
    Stream(Wire wire, Connection connection, Settings settings, Greeting peer, boolean accepted, Runnable release) {
        this.wire = wire;
        this.connection = connection;
        this.settings = settings;
        protocol = new Protocol(wire, settings, peer, accepted);
        closing = new Closing(protocol, wire, release);
    }

    Stream start() {
        Wakeups.listen(wire.completions, this::announce);
        CompletableFuture<?> _ = connection.disconnected().thenRun(this::disconnected);
        keepAlive(settings.keepAlive());
        flush();
        finishInBackground();
        return this;
    }

    public InetSocketAddress localAddress() {
        return connection.localAddress();
    }

    public InetSocketAddress remoteAddress() {
        return connection.remoteAddress();
    }

    public DataPath dataPath() {
        return wire.completions.dataPath();
    }

    public Settings settings() {
        return settings;
    }

    /** Runs {@code wake} with all {@link #news}, on any thread. It must not block. */
    void listen(Runnable wake) {
        listener = wake;
    }

    private void announce() {
        news.raise();
        listener.run();
        if (unattended && tendingIsDue.compareAndSet(false, true)) {
            try {
                Background.commands().execute(() -> Background.persist(this::tend));
            } catch (VirtualMachineError shortage) {
                tendingIsDue.set(false);
                throw shortage;
            }
        }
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
                advance();
            }
            int count = protocol.in.read(target);
            if (count > 0) {
                grant();
                return count;
            }
            if (protocol.in.available() > 0 || !target.hasRemaining()) {
                return 0;
            }
            if (protocol.inputEnded || protocol.discardsInput) {
                return -1;
            }
            requireIntact();
            return 0;
        }
    }

    private void grant() {
        if (protocol.in.owesGrant()) {
            protocol.post();
            finishInBackground();
        }
    }

    /** How many bytes have been found to be there. */
    public int available() {
        synchronized (protocol) {
            return protocol.in.available();
        }
    }

    /** Copies up to one transfer into the send buffer, and returns how much. It leaves with the next {@link #flush}. */
    public int append(ByteBuffer source) throws IOException {
        synchronized (protocol) {
            requireOpen();
            if (protocol.out.room() < source.remaining()) {
                advance();
            }
            requireWritable();
            return protocol.out.append(source);
        }
    }

    /** Posts what has been appended, as far as the peer has room. Returns whether that was all. */
    public boolean flush() {
        synchronized (protocol) {
            if (!closing.hasReleased()) {
                protocol.post();
                if (protocol.out.hasUnposted()) {
                    advance();
                }
            }
            return !protocol.out.hasUnposted() || protocol.isOver();
        }
    }

    /** The short way: sends all of {@code source} if it can leave at once as one transfer, and else does nothing. */
    public boolean trySend(ByteBuffer source) {
        synchronized (protocol) {
            if (inLongWrite || !protocol.trySend(source)) {
                return false;
            }
            if (protocol.out.hasUnposted()) {
                finishInBackground();
            }
            return true;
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
            advance();
            return readiness();
        }
    }

    /** As {@link #poll}, and the next completion will bring {@link #news}. */
    public int arm() {
        synchronized (protocol) {
            if (!closing.hasReleased() && protocol.arm()) {
                react();
            }
            return readiness();
        }
    }

    private void advance() {
        if (!closing.hasReleased() && (protocol.advance() || protocol.failure != null)) {
            react();
        }
    }

    /** Looks at what completions have changed. */
    private void react() {
        if (protocol.closing) {
            closing.check();
        } else if (!disconnecting && (protocol.failure != null || (protocol.peerClosed && wire.isIwarp))) {
            // The peer must learn of a failure. On iWARP this is also how it learns that its last bytes have arrived.
            Background.commands().execute(this::disconnect);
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
                protocol.endWith(new SocketException("Connection reset"));
                react();
            }
        }
        announce();
    }

    private int readiness() {
        if (protocol.closing || protocol.failure != null) {
            return READABLE | WRITABLE | INPUT_ENDED;
        }
        boolean ended = protocol.inputEnded || protocol.discardsInput;
        boolean writable = protocol.out.isWritable() || protocol.peerClosed || protocol.outputShut;
        return (ended ? READABLE | INPUT_ENDED : protocol.in.available() > 0 ? READABLE : 0)
                | (writable ? WRITABLE : 0);
    }

    /** Whether a backlog has been left to the library's threads. */
    public boolean isUnattended() {
        return unattended;
    }

    /** For a driver that turns to other things: has the library's threads send whatever still waits. */
    public void finishInBackground() {
        synchronized (protocol) {
            if (!unattended && protocol.hasBacklog()) {
                unattended = true;
                attend();
            }
        }
    }

    private void tend() {
        tendingIsDue.set(false);
        synchronized (protocol) {
            attend();
        }
    }

    private void attend() {
        int _ = arm();
        unattended = protocol.hasBacklog() && !closing.hasReleased();
    }

    /** Probes the peer this often from now on; zero for never. */
    public void keepAlive(Duration period) {
        synchronized (protocol) {
            if (!period.equals(keepAlive)) {
                keepAlive = period;
                scheduleProbe();
            }
        }
    }

    private void scheduleProbe() {
        if (nextProbe != null) {
            nextProbe.cancel(false);
        }
        nextProbe = keepAlive.isZero() || protocol.closing ? null : Background.after(keepAlive, this::probe);
    }

    private void probe() {
        synchronized (protocol) {
            advance();
            if (!protocol.closing && !protocol.isOver()) {
                protocol.probe();
                scheduleProbe();
            }
        }
    }

    /** Drops what has arrived and what will. Reads find the end. */
    public void shutdownInput() {
        change(() -> protocol.discardsInput = true);
    }

    /** Tells the peer, after the bytes that have been appended, that there will be no more. */
    public void shutdownOutput() {
        change(() -> protocol.outputShut = true);
    }

    /**
     * Sends what has been appended, tells the peer, and frees everything, all in the background.
     *
     * @return completes once all is free, with whether the peer was given every byte
     */
    public CompletableFuture<Boolean> close() {
        change(() -> {
            closing.begin();
            keepAlive(Duration.ZERO);
        });
        return closing.outcome();
    }

    /** As {@link #close}, but drops what waits to be sent, and the peer finds the connection reset. */
    public CompletableFuture<Boolean> abort() {
        synchronized (protocol) {
            closing.begin();
            closing.release();
        }
        return close();
    }

    /** As {@link #abort}, for a stream that nobody will wait for. */
    public void discard() {
        CompletableFuture<?> _ = abort();
    }

    private void change(Runnable step) {
        synchronized (protocol) {
            step.run();
            if (!closing.hasReleased()) {
                protocol.post();
                finishInBackground();
                react();
            }
        }
        announce();
    }

    private void requireOpen() throws ClosedChannelException {
        if (protocol.closing) {
            throw new ClosedChannelException();
        }
    }

    private void requireWritable() throws SocketException {
        if (protocol.outputShut || protocol.peerClosed) {
            throw new SocketException(protocol.outputShut ? "Socket output is shutdown" : "Broken pipe");
        }
        requireIntact();
    }

    private void requireIntact() throws SocketException {
        if (protocol.failure != null) {
            throw SocketErrors.ofStream(protocol.failure);
        }
    }

    @Override
    public String toString() {
        return "the stream from " + localAddress() + " to " + remoteAddress();
    }
}
