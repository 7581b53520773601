package io.github.verbs4j.stream.internal;

import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Listens, and completes handshakes ahead of being asked, as a kernel does for TCP. While its backlog is full, further
 * peers wait. A peer that stalls holds up no other.
 */
public final class Acceptor implements AutoCloseable {
    private final Lease lease;
    private final Listener listener;
    private final Settings settings;
    private final Runnable onReady;
    private final Semaphore room;
    private final Thread thread;

    /** Each is a stream, or the failure of this host to make one. It is its own lock. */
    private final Queue<CompletableFuture<Stream>> ready = new ArrayDeque<>();

    private boolean closed;

    private Acceptor(Lease lease, Listener listener, Settings settings, Runnable onReady) {
        this.lease = lease;
        this.listener = listener;
        this.settings = settings;
        this.onReady = onReady;
        room = new Semaphore(settings.backlog());
        thread = Thread.ofVirtual().name("verbs4j-acceptor").unstarted(() -> Background.persist(this::run));
    }

    /** {@code onReady} is run, on any thread, whenever {@link #poll} has something new. It must not block. */
    public static Acceptor listen(InetSocketAddress local, Settings settings, Runnable onReady) throws IOException {
        SocketErrors.requireResolved(local);
        try (Undo undo = new Undo()) {
            Lease lease = undo.acquire(Lease::take, Lease::close);
            Listener listener = undo.acquire(() -> lease.manager.listen(local, settings.connection()), Listener::close);
            Acceptor acceptor = new Acceptor(lease, listener, settings, onReady);
            acceptor.thread.start();
            return undo.keep(acceptor);
        } catch (VerbsException failure) {
            throw SocketErrors.ofListening(failure);
        }
    }

    public InetSocketAddress localAddress() {
        return listener.localAddress();
    }

    private void run() {
        try {
            while (true) {
                room.acquire();
                try (Undo undo = new Undo()) {
                    undo.add(room::release);
                    Optional<ConnectionRequest> next = listener.requests().await(ChronoUnit.FOREVER.getDuration());
                    if (next.isPresent()) {
                        undo.add(next.get()::close);
                        Thread _ = undo.keep(Thread.startVirtualThread(() -> answer(next.get())));
                    }
                }
            }
        } catch (InterruptedException | ResourceClosedException closing) {
            // The listener is closed.
        }
    }

    private void answer(ConnectionRequest request) {
        try (request) {
            offer(CompletableFuture.completedFuture(accept(request)));
        } catch (ProtocolException | ConnectionException | ResourceClosedException | InterruptedException peersFault) {
            room.release();
        } catch (RuntimeException | VirtualMachineError failure) {
            String message = "Cannot accept " + request.remoteAddress() + ": " + failure.getMessage();
            offer(CompletableFuture.failedFuture(new SocketException(message, failure)));
        }
    }

    private Stream accept(ConnectionRequest request) throws ProtocolException, InterruptedException {
        Greeting greeting = Greeting.parse(request.privateData());
        try (Undo undo = new Undo()) {
            Lease own = undo.acquire(Lease::take, Lease::close);
            Wire wire = undo.acquire(() -> new Wire(request, settings), Wire::close);
            Connection connection = request.accept(
                    wire.pair,
                    settings.connection().withPrivateData(wire.greeting().toBytes()));
            return undo.keep(new Stream(wire, connection, settings, greeting, true, own::close).start());
        }
    }

    private void offer(CompletableFuture<Stream> outcome) {
        synchronized (ready) {
            if (closed) {
                CompletableFuture<?> _ = outcome.thenAccept(Stream::discard);
                return;
            }
            ready.add(outcome);
        }
        onReady.run();
    }

    /**
     * The next connection, or null if none is waiting.
     *
     * @throws SocketException if this host could not make it, for want of locked memory say. Later ones may succeed.
     */
    public @Nullable Stream poll() throws IOException {
        CompletableFuture<Stream> next;
        synchronized (ready) {
            if (closed) {
                throw new ClosedChannelException();
            }
            next = ready.poll();
        }
        if (next == null) {
            return null;
        }
        room.release();
        if (next.isCompletedExceptionally()) {
            throw (IOException) next.exceptionNow();
        }
        return next.resultNow();
    }

    /** Stops listening, and resets the connections that have not been taken. */
    @Override
    public void close() {
        synchronized (ready) {
            closed = true;
            for (CompletableFuture<Stream> untaken = ready.poll(); untaken != null; untaken = ready.poll()) {
                CompletableFuture<?> _ = untaken.thenAccept(Stream::discard);
            }
        }
        thread.interrupt();
        try (Lease _ = lease) {
            listener.close();
        }
        onReady.run();
    }
}
