package io.github.verbs4j.spark.internal;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.spark.network.client.TransportClient;

/** The other executors: where each gives out tickets, and which are left to Spark's way for now. For any thread. */
final class Peers {
    private static final long FIRST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.MINUTES.toNanos(10);

    /** RDMA is not tried with a peer that has failed, for a time that doubles with each further failure. */
    private record Pause(long since, long nanos) {
        boolean isOver() {
            return System.nanoTime() - since > nanos;
        }
    }

    private final Directory.Client directory;
    private final TicketTransport transport;
    private final Map<String, Pause> pauses = new ConcurrentHashMap<>();
    private volatile Map<String, Integer> ports = Map.of();

    /** When it last began to ask the driver. This object's lock guards it. */
    private long askedAt = System.nanoTime();

    Peers(Directory.Client directory, TicketTransport transport) {
        this.directory = directory;
        this.transport = transport;
    }

    boolean isWorthTrying(String executor) {
        Pause pause = pauses.get(executor);
        return pause == null || pause.isOver();
    }

    TransportClient connect(String host, String executor) throws IOException, InterruptedException {
        if (!ports.containsKey(executor)) {
            askDriverAfter(System.nanoTime());
        }
        Integer port = ports.get(executor);
        if (port == null) {
            throw new IOException("It has gone, or does not use RDMA. Its own log says why.");
        }
        return transport.connect(host, port);
    }

    /** Requests that miss a peer at the same time share one answer. */
    private synchronized void askDriverAfter(long missedAt) {
        if (missedAt - askedAt >= 0) {
            askedAt = System.nanoTime();
            ports = directory.ports();
        }
    }

    void succeeded(String executor) {
        pauses.remove(executor);
    }

    void failed(String executor, Throwable cause) {
        pauses.compute(executor, (_, last) -> {
            if (last != null && !last.isOver()) {
                return last;
            }
            long nanos = last == null ? FIRST_PAUSE_NANOS : Math.min(2 * last.nanos, LONGEST_PAUSE_NANOS);
            ExecutorShuffle.LOG.info(
                    "verbs4j leaves the blocks of executor {} to TCP for {} s. {}",
                    executor,
                    TimeUnit.NANOSECONDS.toSeconds(nanos),
                    cause.toString());
            return new Pause(System.nanoTime(), nanos);
        });
    }
}
