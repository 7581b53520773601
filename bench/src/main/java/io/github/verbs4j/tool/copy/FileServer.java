package io.github.verbs4j.tool.copy;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.stream.RdmaServerChannel;
import io.github.verbs4j.stream.StreamOptions;
import java.io.IOException;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives each client a place and a thread, or tells it to come back. There is no queue for places, since stalled clients
 * would fill it.
 */
final class FileServer {
    /** The stream carries only short messages, so it has the least buffers. */
    static final StreamOptions STREAM =
            StreamOptions.defaults().withBuffers(4096, 4096).withBacklog(Capacity.BACKLOG);

    /** Answers are short, and arrive even if the client is stopped. So a write waits only if it never reads. */
    private static final Duration WRITE_TIMEOUT = Duration.ofMillis(500);

    private final ServedFolder folder;
    private final @Nullable Token token;
    private final Capacity capacity;
    private final Consumer<String> log;
    private final Consumer<String> warnings;

    /** Bounds the connections that have no place. A permit is taken before each accept, since that may bring one. */
    private final Semaphore turningAway = new Semaphore(Capacity.BACKLOG);

    FileServer(
            ServedFolder folder,
            @Nullable Token token,
            Capacity capacity,
            Consumer<String> log,
            Consumer<String> warnings) {
        this.folder = folder;
        this.token = token;
        this.capacity = capacity;
        this.log = log;
        this.warnings = warnings;
    }

    /** Ends only by throwing: when it is interrupted, or the listener has failed. */
    void run(RdmaServerChannel listener) throws IOException, InterruptedException {
        // Reading and hashing a file would keep a virtual thread's carrier from the other clients.
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            while (true) {
                turningAway.acquire();
                RdmaChannel client = accept(listener);
                client.setWriteTimeout(WRITE_TIMEOUT);
                if (capacity.places.tryAcquire()) {
                    turningAway.release();
                    threads.execute(() -> serve(client));
                } else {
                    capacity.noteTurnedAway();
                    threads.execute(() -> turnAway(client));
                }
            }
        } finally {
            threads.shutdownNow();
            threads.close();
        }
    }

    private RdmaChannel accept(RdmaServerChannel listener) throws IOException {
        while (true) {
            try {
                return listener.accept();
            } catch (SocketException refused) {
                // The listener has had to refuse a peer, and goes on.
                warnings.accept(String.valueOf(refused.getMessage()));
            }
        }
    }

    private void serve(RdmaChannel client) {
        String peer = client.remoteAddress().getAddress().getHostAddress();
        try {
            log.accept(peer + " has read " + Protocol.printable(new Upload(client, folder, token, capacity).run()));
        } catch (IOException | InterruptedException | RuntimeException failure) {
            warnings.accept(peer + ": " + Protocol.printable(requireNonNullElse(failure.getMessage(), "It has gone.")));
        } finally {
            close(client, capacity.places);
        }
    }

    private void turnAway(RdmaChannel client) {
        try {
            Protocol.send(client, out -> out.writeUTF(Protocol.BUSY));
        } catch (IOException gone) {
            // Then it needs no answer.
        } finally {
            close(client, turningAway);
        }
    }

    /** The permit stands for the stream's memory, so this waits until that is free. */
    private static void close(RdmaChannel client, Semaphore permits) {
        try {
            if (!client.close(WRITE_TIMEOUT)) {
                boolean _ = client.close(Duration.ZERO);
            }
        } finally {
            permits.release();
        }
    }
}
