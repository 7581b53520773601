package io.github.verbs4j.examples;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionQueue;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Operation;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.error.QueueFullException;
import io.github.verbs4j.error.ResourceClosedException;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * Serves a mapped file for clients to read by themselves. Each sends an empty message, and is answered with where the
 * file is and its digest. All of them share one receive queue.
 */
public final class FileServer implements AutoCloseable {
    static final int DIGEST_BYTES = 32;
    static final int ANSWER_BYTES = RemoteBuffer.BYTES + DIGEST_BYTES;

    private static final int RECEIVES = 16;
    private static final Duration IDLE = Duration.ofMinutes(1);

    private final ConnectionManager manager;
    private final Listener listener;
    private final SharedReceiveQueue receives;
    private final CompletionQueue completions;
    private final MemoryRegion answer;
    private final Thread thread;

    /** Serves {@code file}, which is on the device that has {@code address}. */
    public FileServer(MemoryRegion file, InetSocketAddress address) {
        ProtectionDomain domain = file.domain();
        answer = domain.allocate(ANSWER_BYTES, Access.LOCAL_WRITE);
        answer.buffer(0, ANSWER_BYTES).put(file.remoteBuffer().toBytes()).put(digestOf(file));
        completions = domain.context().completionQueue(4096).create();
        receives = domain.sharedReceiveQueue()
                .depth(RECEIVES)
                .completions(completions)
                .create();
        for (int i = 0; i < RECEIVES; i++) {
            receives.receive(0, answer, 0, 0);
        }
        thread = Thread.startVirtualThread(this::serve);

        manager = ConnectionManager.open(domain);
        listener = manager.listen(address);
        listener.requests().listen(this::accept, Thread::startVirtualThread);
    }

    private void accept(ConnectionRequest request) {
        RcQueuePair pair = request.rcQueuePair()
                .sendDepth(1)
                .sendCompletions(completions)
                .sharedReceives(receives)
                .create();
        CompletableFuture<?> _ =
                request.acceptAsync(pair).thenCompose(Connection::disconnected).whenComplete((_, _) -> pair.close());
    }

    private void serve() {
        try {
            while (true) {
                completions.await(this::answer, RECEIVES, IDLE);
            }
        } catch (ResourceClosedException | InterruptedException end) {
            System.out.println("The server has stopped");
        }
    }

    private void answer(Completion done) {
        if (done.operation() == Operation.SEND || !receives.isOpen()) {
            return;
        }
        receives.receive(0, answer, 0, 0);
        try {
            if (done.isSuccess() && done.queue() instanceof RcQueuePair client) {
                client.send(0, answer, 0, ANSWER_BYTES);
            }
        } catch (QueueFullException | ResourceClosedException ignored) {
            // This client has asked twice, or gone. That is no reason to stop serving the others.
        }
    }

    /** Where clients connect. */
    public InetSocketAddress address() {
        return listener.localAddress();
    }

    private static byte[] digestOf(MemoryRegion region) {
        MessageDigest digest = newDigest();
        for (long offset = 0; offset < region.size(); offset += 1 << 30) {
            digest.update(region.buffer(offset, (int) Math.min(1 << 30, region.size() - offset)));
        }
        return digest.digest();
    }

    static MessageDigest newDigest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        thread.interrupt();
        manager.close();
        completions.close();
        answer.close();
    }
}
