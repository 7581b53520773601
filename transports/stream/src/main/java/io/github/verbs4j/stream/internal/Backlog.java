package io.github.verbs4j.stream.internal;

import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.SequencedSet;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A listener's peers, from their requests until the user takes their streams. Only so many as the settings allow get
 * queues and buffers; the others wait.
 *
 * <p>A peer that stalls in its handshake soon stops counting, and while there is one, the newest request goes first. So
 * however many of a stopped process's requests are queued, they hold up a healthy peer only for a moment.
 */
@SuppressWarnings("JdkObsolete") // The lists are linked, since an ArrayDeque that cannot grow loses what it holds.
final class Backlog {
    private static final long STALLED_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /**
     * For so long, peers wait for memory that other connections may free. Then they are refused until there is some.
     */
    private static final long SHORTAGE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final Duration SHORTAGE_RETRY = Duration.ofMillis(50);
    private static final Duration UNTIL_WOKEN = ChronoUnit.FOREVER.getDuration();

    /** The answer to one request. */
    private final class Answer {
        final long started = System.nanoTime();
        final Handshake handshake = new Handshake(settings, this::succeed, this::fail);
        final InetSocketAddress peer;
        long password;

        Answer(InetSocketAddress peer) {
            this.peer = peer;
        }

        private void succeed(Stream stream) {
            if (!settle(this, stream, null)) {
                stream.discard();
            }
        }

        private void fail(Throwable cause) {
            boolean peersFault = cause instanceof ProtocolException
                    || cause instanceof ConnectionException
                    || cause instanceof CancellationException
                    || cause instanceof ResourceClosedException;
            boolean _ = settle(this, null, peersFault ? null : refusal(peer, cause));
        }
    }

    private final Settings settings;
    private final Gate gate;
    private final Runnable onReady;
    private final Runnable wakeAcceptor;

    // Only the acceptor's thread uses these.
    private final Deque<ConnectionRequest> waiting = new LinkedList<>();
    private boolean newestFirst;
    private boolean inShortage;
    private long shortageStart;

    // This object's lock guards the rest. No handshake is called under it.
    private final SequencedSet<Answer> underWay = new LinkedHashSet<>();
    private final SequencedSet<Answer> stalled = new LinkedHashSet<>();
    private final Deque<Stream> ready = new LinkedList<>();

    /** Why the last peer was refused. It stands for all since the user was last told, and until one succeeds. */
    private @Nullable SocketException refusal;

    private boolean closed;

    /** {@code wakeAcceptor} is run when {@link #startHandshakes} may have more to do. */
    Backlog(Settings settings, Gate gate, Runnable onReady, Runnable wakeAcceptor) {
        this.settings = settings;
        this.gate = gate;
        this.onReady = onReady;
        this.wakeAcceptor = wakeAcceptor;
    }

    /** The listener's own queue is emptied into this one, so its limit is applied here. */
    void add(ConnectionRequest request) {
        if (waiting.size() < settings.connection().backlog()) {
            waiting.add(request);
        } else {
            Counters.ALL.countRefusal();
            request.close();
        }
    }

    void refuseWaiting() {
        for (; !waiting.isEmpty(); waiting.remove()) {
            waiting.element().close();
        }
    }

    /** Answers a waiting request if there is room, and returns how soon to call this again at the latest. */
    Duration startHandshakes() {
        if (waiting.isEmpty()) {
            return UNTIL_WOKEN;
        }
        synchronized (this) {
            long now = System.nanoTime();
            while (!underWay.isEmpty() && now - underWay.getFirst().started >= STALLED_NANOS) {
                stalled.add(underWay.getFirst());
                underWay.removeFirst();
            }
            if (ready.size() + underWay.size() >= settings.backlog()) {
                return underWay.isEmpty()
                        ? UNTIL_WOKEN
                        : Duration.ofNanos(underWay.getFirst().started + STALLED_NANOS - now);
            }
            // If every stalled handshake was given up for the newest request, it keeps its turn until the memory comes.
            newestFirst = !stalled.isEmpty() || (newestFirst && inShortage);
        }
        Deque<ConnectionRequest> inTurn = newestFirst ? waiting.reversed() : waiting;
        if (!answer(inTurn.getFirst())) {
            return SHORTAGE_RETRY;
        }
        inTurn.removeFirst();
        return Duration.ZERO;
    }

    /** Returns false if the request should wait for memory. */
    private boolean answer(ConnectionRequest request) {
        Answer answer = new Answer(request.remoteAddress());
        Handshake handshake = answer.handshake;
        try (Undo unused = new Undo()) {
            unused.add(handshake.undo::close);
            Greeting greeting = Greeting.parse(request.privateData());
            long reply = gate.admit(greeting.password());
            answer.password = greeting.password();
            Lease lease = handshake.undo.acquire(Lease::take, Lease::close);
            Wire wire = handshake.newWire(request);
            inShortage = false;
            handshake.undo.add(request::close);
            Handshake.Step<ConnectionRequest> accept = _ -> handshake.then(
                    () -> request.acceptAsync(wire.pair, handshake.options(wire, reply)),
                    connection -> handshake.finish(wire, lease, connection, answer.peer, greeting, true));
            if (register(answer)) {
                handshake.run(accept, unused.keep(request));
            }
            return true;
        } catch (ProtocolException noStream) {
            request.close();
            return true;
        } catch (RuntimeException shortage) {
            if (isWorthWaiting() && gate.keepsPeersWaiting()) {
                return false;
            }
            boolean _ = settle(answer, null, refusal(answer.peer, shortage));
            request.close();
            return true;
        }
    }

    private synchronized boolean register(Answer answer) {
        return !closed && underWay.add(answer);
    }

    /** After a connection could not be made: frees what a stalled peer holds, and tells whether to try again. */
    private boolean isWorthWaiting() {
        Answer oldest;
        boolean holdsMemory;
        synchronized (this) {
            oldest = stalled.isEmpty() ? null : stalled.getFirst();
            holdsMemory = oldest != null || !underWay.isEmpty() || !ready.isEmpty();
        }
        if (oldest != null) {
            oldest.handshake.cancel();
        }
        if (holdsMemory || !inShortage) {
            shortageStart = System.nanoTime();
            inShortage = true;
        }
        return System.nanoTime() - shortageStart < SHORTAGE_NANOS;
    }

    private static SocketException refusal(InetSocketAddress peer, Throwable cause) {
        return new SocketException("Cannot accept " + peer + ": " + SocketErrors.explain(cause), cause);
    }

    /** Ends an answer with a stream, a failure of this host, or neither. Returns false if the backlog is closed. */
    private boolean settle(Answer answer, @Nullable Stream stream, @Nullable SocketException failure) {
        synchronized (this) {
            if (closed) {
                return false;
            }
            underWay.remove(answer);
            stalled.remove(answer);
            if (stream != null) {
                ready.add(stream);
            }
            if (stream != null || failure != null) {
                refusal = failure;
            }
        }
        if (failure != null) {
            Counters.ALL.countRefusal();
            gate.refused(answer.password);
        }
        wakeAcceptor.run();
        onReady.run();
        return true;
    }

    /** The next stream, or null if none is ready. */
    synchronized @Nullable Stream take() throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        SocketException failure = refusal;
        if (ready.isEmpty() && failure != null) {
            refusal = null;
            throw failure;
        }
        if (!ready.isEmpty()) {
            wakeAcceptor.run();
        }
        return ready.poll();
    }

    /** Resets the streams that have not been taken, and gives up the handshakes. */
    void close() {
        List<Answer> unfinished;
        synchronized (this) {
            closed = true;
            for (; !ready.isEmpty(); ready.remove()) {
                ready.element().discard();
            }
            unfinished = new LinkedList<>(underWay);
            unfinished.addAll(stalled);
        }
        unfinished.forEach(answer -> answer.handshake.cancel());
        onReady.run();
    }
}
