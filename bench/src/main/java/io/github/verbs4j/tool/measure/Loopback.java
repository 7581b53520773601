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

    private final BenchmarkEnd client;
    private final BenchmarkEnd server;
    private final Driver driver;
    private @Nullable ConnectionManager manager;

    public Loopback(Site site, Workload workload, Tuning tuning, Duration patience) throws InterruptedException {
        client = new BenchmarkEnd(site, workload, tuning, true);
        server = new BenchmarkEnd(site, workload, tuning, false);
        driver = new Driver(patience, () -> false);
        if (site.transport() == Transport.IWARP) {
            manager = ConnectionManager.open();
        }
        for (int index = 0; index < client.pairs().size(); index++) {
            if (manager != null) {
                SelfConnection.make(manager, (RcQueuePair) client.pairs().get(index), (RcQueuePair)
                        server.pairs().get(index));
            }
            join(client, server, index);
            join(server, client, index);
        }
        client.postReceives();
        server.postReceives();
    }

    private void join(BenchmarkEnd from, BenchmarkEnd to, int index) {
        if (from.pairs().get(index) instanceof UdQueuePair datagrams) {
            from.setTarget(index, datagrams.createDestination(to.address(index)));
            return;
        }
        if (manager == null) {
            from.connect(index, to.address(from.partner(index)), ConnectOptions.defaults());
        }
        from.setTarget(index, to.exposed(from.partner(index)), to.xrcNumber());
    }

    /** Runs a small version of a workload for a while, so that the JIT has compiled its loop before it is measured. */
    public static void warmUp(Site site, Workload workload, Tuning tuning, Duration time, Duration patience)
            throws InterruptedException {
        int iterations = Math.ceilDiv(WARM_UP_ITERATIONS, tuning.postList()) * tuning.postList();
        Workload small = workload.forWarmUp(Math.min(workload.sizes().getFirst(), WARM_UP_SIZE), iterations);
        // A file or a few huge pages may not have room for two more ends.
        Site ordinary = site.with(Placement.on(site.placement().dataPath()));
        try (Loopback loopback = new Loopback(ordinary, small, tuning.forWarmUp(iterations), patience)) {
            for (long deadline = System.nanoTime() + time.toNanos(); System.nanoTime() - deadline < 0; ) {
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

    BenchmarkEnd client() {
        return client;
    }

    BenchmarkEnd server() {
        return server;
    }

    @Override
    public void close() {
        try (BenchmarkEnd _ = client;
                BenchmarkEnd _ = server) {
            if (manager != null) {
                manager.close();
            }
        }
    }
}
