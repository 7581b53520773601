package io.github.verbs4j.tool.measure;

import io.github.verbs4j.ConnectOptions;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.ConnectionManager;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Both ends of a test on one port, connected to each other and run by one thread. No peer sees any of it. */
public final class Loopback implements AutoCloseable {
    private static final int WARM_UP_ITERATIONS = 200;
    private static final int WARM_UP_SIZE = 256;

    private final Station client;
    private final Station server;
    private final Driver driver;
    private @Nullable ConnectionManager manager;

    public Loopback(Site site, Workload workload, Tuning tuning, Duration patience) throws InterruptedException {
        client = new Station(site, workload, tuning, true);
        server = new Station(site, workload, tuning, false);
        driver = new Driver(patience, () -> false);
        if (site.transport() == Transport.IWARP) {
            manager = ConnectionManager.open();
        }
        for (int lane = 0; lane < client.pairs().size(); lane++) {
            if (manager != null) {
                SelfConnection.make(manager, (RcQueuePair) client.pairs().get(lane), (RcQueuePair)
                        server.pairs().get(lane));
            }
            join(client, server, lane);
            join(server, client, lane);
        }
        client.postReceives();
        server.postReceives();
    }

    private void join(Station from, Station to, int lane) {
        if (from.pairs().get(lane) instanceof UdQueuePair datagrams) {
            from.aim(lane, datagrams.createDestination(to.address(lane)));
            return;
        }
        if (manager == null) {
            from.connect(lane, to.address(from.partner(lane)), ConnectOptions.defaults());
        }
        from.aim(lane, to.exposed(from.partner(lane)), to.xrcNumber());
    }

    /** Runs a small version of a workload for a while, so that the JIT has compiled its loop before it is measured. */
    public static void warmUp(Site site, Workload workload, Tuning tuning, Duration time, Duration patience)
            throws InterruptedException {
        int iterations = Math.ceilDiv(WARM_UP_ITERATIONS, tuning.postList()) * tuning.postList();
        Workload small = workload.forWarmUp(Math.min(workload.sizes().getFirst(), WARM_UP_SIZE), iterations);
        // A file or a few huge pages may not have room for two more ends.
        Site ordinary = site.with(Placement.on(site.placement().dataPath()));
        try (Loopback loopback = new Loopback(ordinary, small, tuning.forWarmUp(iterations), patience)) {
            for (long end = System.nanoTime() + time.toNanos(); System.nanoTime() - end < 0; ) {
                loopback.run(small.largest());
            }
        }
    }

    /** Returns how many payloads have been verified so far. */
    public long run(int size) throws InterruptedException {
        Loop ours = client.loop(size);
        Loop theirs = server.workload.benchmark().isLatency()
                        && server.workload.verb().fetches()
                ? ours
                : server.loop(size);
        driver.run(ours, theirs, Duration.ZERO);
        server.checkWrites(size, ours.postedOnEach());
        // A marker left over would pass for the first write of the next run.
        if (client.workload.benchmark() == Benchmark.WRITE_LAT) {
            client.buffers.memory.fill((byte) 0);
            server.buffers.memory.fill((byte) 0);
        }
        return client.verified() + server.verified();
    }

    Station client() {
        return client;
    }

    Station server() {
        return server;
    }

    @Override
    public void close() {
        try (Station _ = client;
                Station _ = server) {
            if (manager != null) {
                manager.close();
            }
        }
    }
}
