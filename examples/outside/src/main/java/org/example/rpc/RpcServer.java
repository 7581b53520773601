package org.example.rpc;

import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.ConnectionRequest;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;

/** Answers the calls of {@link RpcClient}s in plain blocking code, with a virtual thread for each connection. */
public final class RpcServer implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(RpcServer.class.getName());
    private static final int MAX_CLIENTS = 256;

    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private final Semaphore seats = new Semaphore(MAX_CLIENTS);
    private final Listener listener;
    private final Duration patience;
    private final UnaryOperator<byte[]> service;

    /**
     * Starts serving.
     *
     * @param patience how long a client may be silent. RDMA does not tell an idle end that its peer's host has died.
     * @param service turns a request into its reply, on many threads at once. If it throws, that client is dropped.
     */
    public RpcServer(
            ConnectionManager manager, InetSocketAddress address, Duration patience, UnaryOperator<byte[]> service) {
        this.patience = patience;
        this.service = service;
        listener = manager.listen(address);
        listener.requests().listen(this::admit, Thread::startVirtualThread);
    }

    /** Where clients connect. */
    public InetSocketAddress address() {
        return listener.localAddress();
    }

    /** How many clients it is serving. */
    public int clients() {
        return MAX_CLIENTS - seats.availablePermits();
    }

    private synchronized void admit(ConnectionRequest request) {
        if (!threads.isShutdown() && seats.tryAcquire()) {
            threads.execute(() -> serve(request));
        } else {
            request.close();
        }
    }

    private void serve(ConnectionRequest request) {
        try (request;
                Link link = new Link(request, patience);
                Connection _ = request.accept(link.queuePair())) {
            while (true) {
                link.send(service.apply(link.receive()));
            }
        } catch (TimeoutException | InterruptedException | VerbsException | ResourceClosedException end) {
            LOG.log(System.Logger.Level.DEBUG, "Done with {0}: {1}", request.remoteAddress(), end);
        } catch (RuntimeException failure) {
            LOG.log(System.Logger.Level.WARNING, "The service failed for " + request.remoteAddress(), failure);
        } finally {
            seats.release();
        }
    }

    /** Stops listening, disconnects every client, and waits for their threads to end. */
    @Override
    public void close() {
        listener.close();
        synchronized (this) {
            threads.shutdownNow();
        }
        threads.close();
    }
}
