package org.example.fetch;

import io.github.verbs4j.Access;
import io.github.verbs4j.Context;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;

/**
 * Offers a file to every {@link Fetcher} that connects. The acceptance tells where the file is; after that the device
 * does all the work. So it cannot tell a busy fetcher from one whose host has died, and keeps both until it closes.
 */
public final class FileOffer implements AutoCloseable {
    /** A region has at least one byte, so an empty file has none. */
    private static final RemoteBuffer EMPTY = new RemoteBuffer(0, 0, 0);

    private final ProtectionDomain domain;

    private final ConnectionManager manager;
    private final Listener listener;

    /** Offers {@code file}, which must not shrink meanwhile, at an address of {@code context}'s device. */
    public FileOffer(Context context, Path file, InetSocketAddress address) throws IOException {
        // In a domain of its own, the key is no use on any other connection.
        domain = context.createProtectionDomain();
        try {
            manager = ConnectionManager.open(domain);
        } catch (RuntimeException e) {
            domain.close();
            throw e;
        }
        try {
            RemoteBuffer content = Files.size(file) == 0
                    ? EMPTY
                    : domain.map(file, Access.REMOTE_READ).remoteBuffer();
            CmOptions acceptance = CmOptions.defaults().withPrivateData(content.toBytes());
            listener = manager.listen(address, acceptance);
            listener.requests().listen(this::accept, Thread::startVirtualThread);
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Where fetchers connect. */
    public InetSocketAddress address() {
        return listener.localAddress();
    }

    private void accept(ConnectionRequest request) {
        try {
            RcQueuePair pair =
                    request.rcQueuePair().sendDepth(1).receiveDepth(1).create();
            CompletableFuture<?> _ = request.acceptAsync(pair)
                    .thenCompose(Connection::disconnected)
                    .whenComplete((_, _) -> pair.close());
        } catch (VerbsException | ResourceClosedException full) {
            request.close();
        }
    }

    /** Disconnects every fetcher, and unmaps the file. */
    @Override
    public void close() {
        try (domain) {
            manager.close();
        }
    }
}
