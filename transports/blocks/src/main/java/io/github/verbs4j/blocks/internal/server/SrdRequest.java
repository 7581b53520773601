package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.CloseHook;
import io.github.verbs4j.Context;
import io.github.verbs4j.Destination;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.SrdQueuePair;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Deadline;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.CompletionHandler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The server's side of one {@link Rendezvous}. It reads the client's frame, and once accepted its heartbeats. */
final class SrdRequest implements Entrance.Request {
    private final AsynchronousSocketChannel socket;
    private final InetSocketAddress peer;
    private final ByteBuffer frame = ByteBuffer.allocate(Rendezvous.FRAME_BYTES);
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();
    private final Runnable hangUp = this::hangUp;
    private boolean accepted;

    private SrdRequest(AsynchronousSocketChannel socket) throws IOException {
        this.socket = socket;
        peer = (InetSocketAddress) socket.getRemoteAddress();
    }

    /** Gives the request to {@code whenWhole} if all its frame comes in time. Otherwise it closes the socket. */
    static void read(AsynchronousSocketChannel socket, Deadline deadline, Consumer<SrdRequest> whenWhole)
            throws IOException {
        new SrdRequest(socket).readFrame(deadline, whenWhole);
    }

    private void readFrame(Deadline deadline, Consumer<SrdRequest> whenWhole) {
        if (frame.hasRemaining()) {
            read(frame, Math.max(1, deadline.remainingNanos()), () -> readFrame(deadline, whenWhole));
        } else {
            whenWhole.accept(this);
        }
    }

    private void readHeartbeats(ByteBuffer beats, Session session) {
        read(beats.clear(), 0, () -> {
            session.countHeartbeat();
            readHeartbeats(beats, session);
        });
    }

    /** Runs {@code next} when some bytes have come. A timeout of 0 is none. */
    private void read(ByteBuffer into, long timeoutNanos, Runnable next) {
        socket.read(into, timeoutNanos, TimeUnit.NANOSECONDS, next, new CompletionHandler<Integer, Runnable>() {
            @Override
            public void completed(Integer count, Runnable then) {
                try {
                    (count < 0 ? hangUp : then).run();
                } catch (RuntimeException | VirtualMachineError failure) {
                    failed(failure, then);
                }
            }

            @Override
            public void failed(Throwable cause, Runnable unused) {
                Background.persist(hangUp);
            }
        });
    }

    private void hangUp() {
        Rendezvous.close(socket);
        // Ending a session waits for the device, which the thread of the sockets must not.
        Background.submit(Background.commands(), () -> ended.complete(null));
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return peer;
    }

    /** A frame with no address of a queue pair counts as one of another protocol. */
    @Override
    public byte[] hello() {
        return Rendezvous.addressIn(frame).isPresent() ? Rendezvous.handshakeIn(frame) : new byte[0];
    }

    @Override
    public boolean cameThrough(Context device) {
        return true;
    }

    /** The device answers only hosts to which the domain has a destination, though the server sends them nothing. */
    @Override
    public QueuePair createQueuePair(ProtectionDomain domain) {
        try (Undo undo = new Undo()) {
            SrdQueuePair pair = undo.acquire(Rendezvous.queuePair(domain).sendDepth(1)::create, Resource::close);
            CloseHook _ = CloseHook.before(List.of(pair), () -> {
                Destination client =
                        pair.createDestination(Rendezvous.addressIn(frame).orElseThrow());
                return () -> {
                    Rendezvous.close(socket);
                    client.close();
                };
            });
            return undo.keep(pair);
        }
    }

    @Override
    public CompletableFuture<?> accept(Session session, byte[] welcome) {
        answer(welcome, ((SrdQueuePair) session.pair).localAddress());
        readHeartbeats(ByteBuffer.allocate(64), session);
        accepted = true;
        return ended;
    }

    @Override
    public void reject(byte[] refusal) {
        answer(refusal, null);
    }

    /** A new socket has room for a frame, so this does not wait for the peer. */
    private void answer(byte[] handshake, @Nullable QueuePairAddress own) {
        try {
            socket.write(Rendezvous.frame(handshake, own)).get();
        } catch (ExecutionException gone) {
            Rendezvous.close(socket);
        } catch (InterruptedException unasked) {
            Rendezvous.close(socket);
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        if (!accepted) {
            Rendezvous.close(socket);
        }
    }
}
