package io.github.verbs4j.stream.internal;

import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Listens, and has a thread that completes handshakes ahead of being asked, as a kernel does for TCP. If its device is
 * removed, it listens again as soon as its address is back.
 */
public final class Acceptor implements AutoCloseable {
    private static final Duration RETRY = Duration.ofMillis(100);

    private final Lease lease;
    private final Settings settings;
    private final InetSocketAddress address;
    private final Backlog backlog;

    /** It changes under this object's lock, as does {@link #closed}. */
    private volatile Listener listener;

    private volatile boolean closed;

    /** Only the thread uses it. A request stays here until the backlog has it, so that an Error loses none. */
    private Optional<ConnectionRequest> taken = Optional.empty();

    private Acceptor(Lease lease, Listener listener, Settings settings, Gate gate, Runnable onReady) {
        this.lease = lease;
        this.listener = listener;
        this.settings = settings;
        address = listener.localAddress();
        backlog = new Backlog(
                settings, gate, onReady, () -> this.listener.requests().wake());
    }

    /** {@code onReady} is run, on any thread, whenever {@link #poll} has something new. It must not block. */
    public static Acceptor listen(InetSocketAddress local, Settings settings, Runnable onReady) throws IOException {
        return listen(local, settings, Gate.OPEN, onReady);
    }

    /** The same, for those peers alone whom {@code gate} admits. */
    public static Acceptor listen(InetSocketAddress local, Settings settings, Gate gate, Runnable onReady)
            throws IOException {
        SocketErrors.requireResolved(local);
        try (Undo undo = new Undo()) {
            Lease lease = undo.acquire(Lease::take, Lease::close);
            Listener listener = undo.acquire(() -> lease.manager.listen(local, settings.connection()), Listener::close);
            Acceptor acceptor = new Acceptor(lease, listener, settings, gate, onReady);
            undo.add(acceptor::close);
            Runnable loop = acceptor::run;
            Background.onOwnThread("verbs4j-acceptor", () -> Background.persist(loop));
            return undo.keep(acceptor);
        } catch (VerbsException failure) {
            throw SocketErrors.ofListening(failure);
        }
    }

    public InetSocketAddress localAddress() {
        return address;
    }

    private void run() {
        while (!closed) {
            try {
                passOnRequests();
                taken = listener.requests().await(backlog.startHandshakes());
            } catch (ResourceClosedException removedOrClosed) {
                listenAgain();
            } catch (InterruptedException ignored) {
                // Somebody has interrupted every thread. Only closing ends this one.
            } catch (RuntimeException failure) {
                Background.report("Accepting on " + address, failure);
                Background.pause();
            }
        }
        taken.ifPresent(ConnectionRequest::close);
        backlog.refuseWaiting();
    }

    private void passOnRequests() {
        for (; taken.isPresent(); taken = listener.requests().poll()) {
            backlog.add(taken.get());
            taken = Optional.empty();
        }
    }

    private void listenAgain() {
        backlog.refuseWaiting();
        for (boolean reported = false; ; reported = true) {
            try {
                synchronized (this) {
                    if (!closed) {
                        listener.close();
                        listener = lease.manager.listen(address, settings.connection());
                    }
                    return;
                }
            } catch (VerbsException notYet) {
                if (!reported) {
                    Background.report("Listening again on " + address + ", whose device has gone,", notYet);
                }
                LockSupport.parkNanos(RETRY.toNanos());
            }
        }
    }

    /**
     * The next connection, or null if none is waiting.
     *
     * @throws SocketException if this host has had to refuse peers, for want of locked memory say. Later ones may
     *     succeed.
     */
    public @Nullable Stream poll() throws IOException {
        return backlog.take();
    }

    /** Stops listening, and resets the connections that have not been taken. */
    @Override
    public synchronized void close() {
        closed = true;
        backlog.close();
        try (Lease _ = lease) {
            listener.close();
        }
    }
}
