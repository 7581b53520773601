package io.github.verbs4j.blocks;

import static io.github.verbs4j.blocks.BlockFixture.assertSame;
import static io.github.verbs4j.testing.DeviceFixture.random;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static io.github.verbs4j.testing.Hosts.at;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.Hosts;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;

/**
 * One of the two processes of {@link SoakTest}. Each serves the other and is its client, as a service would: it
 * replaces a server or a client that has ended aloud. They find each other through files in a folder.
 */
final class SoakPeer implements AutoCloseable {
    /** A server's port, and the tickets of a file, of memory and of writable memory. */
    private record Offer(int port, Ticket file, Ticket memory, Ticket writable) {}

    private static final byte[] BYTES = random(600_000, 1);

    private final Path folder;
    private final String name;
    private final String other;
    private final Random random;

    private BlockServer server;
    private volatile BlockClient client;
    private Offer connectedTo;

    /** The client's first block, which stays open through every fault that the client outlasts. */
    private Block kept;

    private long rounds;

    /** How many clients it has had to make. */
    volatile int clients;

    SoakPeer(Path folder, String name, String other, long seed) {
        this.folder = folder;
        this.name = name;
        this.other = other;
        random = new Random(seed);
    }

    /** Runs until it is killed, or its parent has gone. */
    static void main(String[] arguments) throws Exception {
        ProcessHandle parent = ProcessHandle.current().parent().orElseThrow();
        try (SoakPeer peer = new SoakPeer(Path.of(arguments[0]), "child", "parent", Long.parseLong(arguments[1]))) {
            System.out.println("Process " + ProcessHandle.current().pid() + " .");
            while (parent.isAlive()) {
                peer.work();
            }
        }
    }

    /** How many rounds of transfers the peer of that name has checked. */
    static long roundsOf(Path folder, String name) throws IOException {
        Path count = folder.resolve(name + ".rounds");
        return Files.exists(count) ? ByteBuffer.wrap(Files.readAllBytes(count)).getLong() : 0;
    }

    /** Tries one round. A failure that a fault explains ends the round; a wrong byte or a hang throws. */
    void work() throws Exception {
        try {
            serve();
            Offer offer = readOffer();
            if (client == null || client.ended().isDone() || !offer.equals(connectedTo)) {
                connect(offer);
            }
            transfer(offer);
            rounds = Math.max(rounds, roundsOf(folder, name)) + 1;
            publish(".rounds", ByteBuffer.allocate(Long.BYTES).putLong(rounds));
        } catch (NoSuchFileException | VerbsException | BlockException meanwhile) {
            Thread.sleep(10);
        } catch (ExecutionException failure) {
            if (!(failure.getCause() instanceof BlockException refused)
                    || refused.reason() == BlockException.Reason.INACCESSIBLE) {
                throw failure;
            }
        }
    }

    /** Has the client give back its idle memory, so that it must register again. */
    void trimMemory() {
        client.allocator().trim();
    }

    private void serve() throws IOException, InterruptedException {
        if (server != null && !server.ended().isDone()) {
            return;
        }
        closeServer();
        BlockServer fresh = BlockServer.listen(at(Hosts.ROCE, 0));
        try {
            MemoryRegion memory = fresh.domain().allocate(2L * BYTES.length, Access.REMOTE_READ, Access.REMOTE_WRITE);
            memory.copyIn(0, MemorySegment.ofArray(BYTES));
            Path file = Files.write(Files.createTempFile(folder, name, ".data"), BYTES);
            ByteBuffer offer = ByteBuffer.allocate(Integer.BYTES + 3 * Ticket.BYTES)
                    .putInt(fresh.localAddress().getPort());
            Stream.of(
                            fresh.export(file),
                            fresh.export(memory, 0, BYTES.length),
                            fresh.export(memory, BYTES.length, BYTES.length, Access.REMOTE_WRITE))
                    .forEach(export -> offer.put(export.ticket().toBytes()));
            publish(".offer", offer);
            server = fresh;
        } finally {
            if (server == null) {
                fresh.close();
            }
        }
    }

    private void publish(String suffix, ByteBuffer content) throws IOException {
        Path draft = Files.write(folder.resolve(name + ".draft"), content.array());
        Files.move(draft, folder.resolve(name + suffix), StandardCopyOption.ATOMIC_MOVE);
    }

    private Offer readOffer() throws IOException {
        ByteBuffer offer = ByteBuffer.wrap(Files.readAllBytes(folder.resolve(other + ".offer")));
        return new Offer(offer.getInt(), Ticket.readFrom(offer), Ticket.readFrom(offer), Ticket.readFrom(offer));
    }

    private void connect(Offer offer) throws InterruptedException {
        closeClient();
        CmOptions options =
                CmOptions.defaults().withAckTimeout(Duration.ofMillis(67)).withTimeout(Duration.ofSeconds(1));
        client = BlockClient.builder().options(options).budget(2 << 20).connect(at(Hosts.ROCE, offer.port()));
        connectedTo = offer;
        kept = null;
        clients++;
    }

    private void transfer(Offer offer) throws Exception {
        if (kept == null) {
            kept = result(client.fetch(offer.memory().slice(0, 1000)));
        }
        assertSame(kept.segment().toArray(JAVA_BYTE), Arrays.copyOf(BYTES, 1000));
        int start = random.nextInt(BYTES.length);
        int length = random.nextInt(1 + ((BYTES.length - start) >> random.nextInt(8)));
        byte[] expected = Arrays.copyOfRange(BYTES, start, start + length);
        byte[] written = random(length, random.nextLong());
        Ticket target = offer.writable().slice(start, length);
        List<CompletableFuture<byte[]>> blocks =
                client
                        .fetchAll(List.of(
                                offer.file().slice(start, length),
                                offer.memory().slice(start, length)))
                        .stream()
                        .map(future -> future.thenApply(SoakPeer::takeBytes))
                        .toList();
        result(client.put(target, MemorySegment.ofArray(written)));
        byte[] readBack = new byte[length];
        result(client.fetch(target, MemorySegment.ofArray(readBack)));
        assertSame(readBack, written);
        for (CompletableFuture<byte[]> block : blocks) {
            assertSame(result(block), expected);
        }
    }

    private static byte[] takeBytes(Block block) {
        try (block) {
            return block.segment().toArray(JAVA_BYTE);
        }
    }

    private void closeServer() {
        if (server != null) {
            server.close();
            server = null;
        }
    }

    private void closeClient() {
        if (client != null) {
            client.close();
            client = null;
        }
    }

    @Override
    public void close() {
        closeClient();
        closeServer();
    }
}
