package io.github.verbs4j.blocks.internal.server;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.AsynchronousChannelGroup;
import java.nio.channels.AsynchronousServerSocketChannel;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.CompletionHandler;
import java.nio.channels.ShutdownChannelGroupException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Listens for the {@link Rendezvous} on TCP. A client that is slow to send its frame holds up no other. */
public final class SrdEntrance implements Entrance {
    private final AsynchronousChannelGroup sockets;
    private final AsynchronousServerSocketChannel listener;
    private final InetSocketAddress address;
    private final Duration patience;
    private final BlockingQueue<Optional<Request>> arrived = new LinkedBlockingQueue<>();

    private final Runnable acceptNext = this::acceptNext;

    private final CompletionHandler<AsynchronousSocketChannel, @Nullable Void> onAccepted = new CompletionHandler<>() {
        @Override
        public void completed(AsynchronousSocketChannel socket, @Nullable Void unused) {
            try {
                SrdRequest.read(socket, Deadline.after(patience), request -> arrived.add(Optional.of(request)));
            } catch (IOException | RuntimeException | VirtualMachineError failure) {
                Rendezvous.close(socket);
            }
            Background.persist(acceptNext);
        }

        // The process is out of descriptors, or the listener has been closed.
        @Override
        public void failed(Throwable cause, @Nullable Void unused) {
            if (listener.isOpen()) {
                Background.pause();
                Background.persist(acceptNext);
            }
        }
    };

    public SrdEntrance(InetSocketAddress wanted, CmOptions options) {
        Ranges.checkResolved(wanted);
        patience = options.timeout();
        try (Undo undo = new Undo()) {
            AsynchronousChannelGroup started = undo.acquire(Rendezvous::startThread, Rendezvous::stopThread);
            listener = AsynchronousServerSocketChannel.open(started).bind(wanted, options.backlog());
            address = new InetSocketAddress(
                    wanted.getAddress(), ((InetSocketAddress) listener.getLocalAddress()).getPort());
            acceptNext();
            sockets = undo.keep(started);
        } catch (IOException failure) {
            // The JDK tells the errno only in words.
            String cause = String.valueOf(failure.getMessage());
            Errno errno = cause.contains("in use") ? Errno.EADDRINUSE : Errno.EADDRNOTAVAIL;
            throw new VerbsException("bind", errno.value(), "Cannot listen on TCP at " + wanted + ": " + cause);
        }
    }

    private void acceptNext() {
        try {
            listener.accept(null, onAccepted);
        } catch (ShutdownChannelGroupException closed) {
            // The server is closing.
        }
    }

    @Override
    public InetSocketAddress localAddress() {
        return address;
    }

    @Override
    public Optional<Request> await(Duration timeout) throws InterruptedException {
        Optional<Request> next = arrived.poll(timeout.toNanos(), TimeUnit.NANOSECONDS);
        if (!listener.isOpen()) {
            throw new ResourceClosedException("the listener on " + address);
        }
        return requireNonNullElse(next, Optional.empty());
    }

    /** The listener goes first, so that a client that is cut off finds nobody to connect to. */
    @Override
    public void close() {
        Rendezvous.close(listener);
        Rendezvous.stopThread(sockets);
        arrived.add(Optional.empty());
    }
}
