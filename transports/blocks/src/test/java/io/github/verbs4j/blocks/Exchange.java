package io.github.verbs4j.blocks;

import static io.github.verbs4j.testing.DeviceFixture.bytes;
import static io.github.verbs4j.testing.DeviceFixture.eventually;
import static io.github.verbs4j.testing.DeviceFixture.random;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static io.github.verbs4j.testing.Hosts.at;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.SiteSweep;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.function.Predicate;

/**
 * A server and a client that do each kind of thing once, while one fault strikes them. A step that the fault fails is
 * made again, and must then work. Nothing may hang or give a wrong byte.
 */
final class Exchange {
    static final byte[] BYTES = random(10_000, 1);

    /** One end may fail in such a way that the other can only time out. */
    private static final CmOptions OPTIONS = CmOptions.defaults().withTimeout(Duration.ofSeconds(2));

    private final Path file;
    private final Predicate<Throwable> isOfTheFault;
    private boolean failed;

    /** {@code file} holds {@link #BYTES}. */
    Exchange(Path file, Predicate<Throwable> isOfTheFault) {
        this.file = file;
        this.isOfTheFault = isOfTheFault;
    }

    private <T> T step(Callable<T> action) throws Exception {
        try {
            return action.call();
        } catch (ExecutionException | RuntimeException | VirtualMachineError thrown) {
            Throwable cause = thrown instanceof ExecutionException ? thrown.getCause() : thrown;
            if (failed || !isOfTheFault.test(cause)) {
                throw thrown;
            }
            failed = true;
            return action.call();
        }
    }

    private void step(Runnable action) throws Exception {
        step(Executors.callable(action));
    }

    void run() throws Exception {
        BlockServer server = step(() -> BlockServer.builder().options(OPTIONS).listen(at(Hosts.ROCE, 0)));
        try {
            BlockClient client = step(() ->
                    BlockClient.builder().options(OPTIONS).window(16 << 10).connect(server.localAddress()));
            try {
                transfer(server, client);
                eventuallyNoBlockIsOpen(client);
            } finally {
                step(client::close);
            }
            result(step(client::ended));
        } finally {
            step(server::close);
        }
        result(step(server::ended));
    }

    /** The same for the client of a cluster, which connects as it fetches. */
    void runCluster() throws Exception {
        try (BlockServer server = BlockServer.builder().options(OPTIONS).listen(at(Hosts.ROCE, 0))) {
            Ticket ticket = server.export(file).ticket();
            ClusterBlockClient cluster =
                    step(() -> BlockClient.builder().options(OPTIONS).openCluster());
            try {
                RemoteBlocks remote = step(() -> cluster.at(server.localAddress()));
                try (Block block = step(() -> result(remote.fetch(ticket)))) {
                    assertThat(block.segment().toArray(JAVA_BYTE)).isEqualTo(BYTES);
                }
                byte[] copy = new byte[BYTES.length];
                step(() -> awaited(remote.fetch(ticket, MemorySegment.ofArray(copy))));
                assertThat(copy).isEqualTo(BYTES);
            } finally {
                step(cluster::close);
            }
        }
    }

    /** The same for a client that is polled. */
    void runPolling() throws Exception {
        try (BlockServer server = BlockServer.builder().options(OPTIONS).listen(at(Hosts.ROCE, 0))) {
            Ticket ticket = server.export(file).ticket();
            PollingBlockClient client =
                    step(() -> BlockClient.builder().options(OPTIONS).connectPolling(server.localAddress()));
            try {
                fetchByPolling(client, ticket);
            } finally {
                step(client::close);
            }
        }
    }

    private void fetchByPolling(PollingBlockClient client, Ticket ticket) throws Exception {
        MemoryRegion own = step(() -> client.domain().allocate(BYTES.length, Access.LOCAL_WRITE));
        List<Long> ended = new ArrayList<>();
        List<Block> blocks = new ArrayList<>();
        step(() -> client.fetch(1, ticket, own, 0, ended::add));
        step(() -> client.fetch(2, ticket, (_, block) -> blocks.add(block)));
        step(() -> {
            client.awaitAll(Duration.ofSeconds(30));
            return client;
        });
        assertThat(ended).containsExactly(1L);
        assertThat(bytes(own)).isEqualTo(BYTES);
        assertThat(blocks).hasSize(1);
        assertThat(blocks.getFirst().segment().toArray(JAVA_BYTE)).isEqualTo(BYTES);
    }

    private static void eventuallyNoBlockIsOpen(BlockClient client) throws InterruptedException {
        eventually(
                "no block is open",
                () -> SiteSweep.spared(() -> client.allocator().usage().pieces() == 0));
    }

    private void transfer(BlockServer server, BlockClient client) throws Exception {
        MemoryRegion memory =
                step(() -> server.domain().allocate(BYTES.length, Access.REMOTE_READ, Access.REMOTE_WRITE));
        MemoryRegion own = step(() -> client.domain().allocate(BYTES.length, Access.LOCAL_WRITE));
        Export writable = step(() -> server.export(memory, Access.REMOTE_WRITE));
        Export ofFile = step(() -> server.export(file));
        Ticket whole = SiteSweep.spared(ofFile::ticket);
        Ticket target = SiteSweep.spared(writable::ticket);

        CompletableFuture<Block> fetched =
                step(() -> awaited(client.fetchAll(List.of(whole)).getFirst()));
        assertThat(SiteSweep.spared(() -> fetched.join().segment().toArray(JAVA_BYTE)))
                .isEqualTo(BYTES);
        step(() -> fetched.join().close());
        step(() -> awaited(client.fetch(whole, own, 0)).released());
        step(() -> awaited(client.put(target, own, 0)));
        assertThat(SiteSweep.spared(() -> bytes(memory))).isEqualTo(BYTES);

        byte[] other = random(BYTES.length, 2);
        byte[] copy = new byte[BYTES.length];
        step(() -> awaited(client.put(target, MemorySegment.ofArray(other))));
        step(() -> awaited(client.fetch(target, MemorySegment.ofArray(copy))));
        assertThat(copy).isEqualTo(other);

        step(writable::close);
        step(ofFile::close);
        step(() -> awaited(client.fetch(target).handle((_, failure) -> requireRevoked(failure))));
    }

    private static Object requireRevoked(Throwable failure) {
        return SiteSweep.spared(() -> {
            if (failure instanceof BlockException refused && refused.reason() == BlockException.Reason.REVOKED) {
                return refused;
            }
            throw failure == null
                    ? new IllegalArgumentException("A closed export was fetched")
                    : new CompletionException(failure);
        });
    }

    private static <F extends CompletableFuture<?>> F awaited(F future) throws Exception {
        result((CompletableFuture<?>) future);
        return future;
    }
}
