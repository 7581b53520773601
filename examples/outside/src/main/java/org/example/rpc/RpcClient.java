package org.example.rpc;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** A connection to an {@link RpcServer}. Threads that share one take turns. */
public final class RpcClient implements AutoCloseable {
    /** The size of the largest request or reply. */
    public static final int MAX_MESSAGE = Link.MAX_MESSAGE;

    private final Link link;

    private RpcClient(Link link) {
        this.link = link;
    }

    /** Connects to a server, which has {@code timeout} for that and for each reply. */
    public static RpcClient connect(ConnectionManager manager, InetSocketAddress server, Duration timeout)
            throws InterruptedException {
        try (Route route = manager.resolve(server, CmOptions.defaults().withTimeout(timeout))) {
            Link link = new Link(route, timeout);
            try {
                route.connect(link.queuePair());
                return new RpcClient(link);
            } catch (InterruptedException | RuntimeException e) {
                link.close();
                throw e;
            }
        }
    }

    /**
     * Sends a request and waits for its reply.
     *
     * @throws IOException if none comes. The client is then closed, lest a late reply be taken for the next call's.
     */
    public synchronized byte[] call(byte[] request) throws IOException, InterruptedException {
        if (request.length > MAX_MESSAGE) {
            throw new IllegalArgumentException("A request has up to " + MAX_MESSAGE + " bytes, not " + request.length);
        }
        try {
            link.send(request);
            return link.receive();
        } catch (InterruptedException e) {
            close();
            throw e;
        } catch (TimeoutException | VerbsException | ResourceClosedException e) {
            close();
            throw new IOException("No reply came", e);
        }
    }

    /** Disconnects, failing any call in progress. */
    @Override
    public void close() {
        link.close();
    }
}
