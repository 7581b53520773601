package io.github.verbs4j.blocks;

import static io.github.verbs4j.blocks.BlockException.Reason.FOREIGN;
import static io.github.verbs4j.blocks.BlockException.Reason.REJECTED;
import static io.github.verbs4j.blocks.BlockException.Reason.SERVER_LOST;
import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.support.Pages;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ClusterTest extends BlockFixture {
    private static final byte[] BYTES = random(10_000, 1);

    private ClusterBlockClient cluster;

    /** A server with one export. */
    private record Peer(BlockServer server, Ticket ticket, byte[] bytes) {
        InetSocketAddress address() {
            return server.localAddress();
        }
    }

    private Peer peer(BlockServerBuilder builder, InetSocketAddress address, byte[] bytes) throws Exception {
        server = closeLater(builder.listen(address));
        return new Peer(
                server, server.export(served(bytes), Access.REMOTE_WRITE).ticket(), bytes);
    }

    private Peer peer(byte[] bytes) throws Exception {
        return peer(BlockServer.builder().domain(domain), at(Hosts.ROCE, 0), bytes);
    }

    /** It lets nobody in until {@code admission} completes. */
    private Peer stalledPeer(CompletableFuture<Boolean> admission) throws Exception {
        closeLater(() -> admission.complete(false));
        return peer(BlockServer.builder().admit((_, _) -> admission.join()), at(Hosts.ROCE, 0), BYTES);
    }

    private void open(BlockClientBuilder builder) throws InterruptedException {
        cluster = closeLater(builder.openCluster());
    }

    private Future<Block> fetch(Peer peer) {
        return cluster.at(peer.address()).fetch(peer.ticket);
    }

    @ParameterizedTest
    @MethodSource("transports")
    void eachKindOfTransferReachesItsOwnServer(String host) throws Exception {
        cluster = closeLater(patient().openCluster(InetAddress.ofLiteral(host)));
        List<Peer> peers = new ArrayList<>();
        for (int seed = 0; seed < 3; seed++) {
            peers.add(peer(BlockServer.builder(), at(host, 0), random(300_000, seed)));
        }
        List<Future<Block>> blocks = peers.stream().map(this::fetch).toList();
        for (int i = 0; i < peers.size(); i++) {
            assertSame(bytes(blocks.get(i)), peers.get(i).bytes);
        }
        MemoryRegion own = cluster.domain().allocate(300_000, Access.REMOTE_WRITE);
        for (Peer peer : peers) {
            RemoteBlocks remote = cluster.at(peer.address());
            byte[] other = random(300_000, peer.address().getPort());
            result(remote.put(peer.ticket, MemorySegment.ofArray(other)));
            result(remote.fetch(peer.ticket, own, 0));
            assertSame(bytes(own), other);
            assertThat(bytes(remote.fetch(peer.ticket.slice(0, 0)))).isEmpty();
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    @OnFabric(except = Fabric.EFA)
    void aFurtherServerCostsNoThreadNoDescriptorAndLittleMemory() throws Exception {
        List<Peer> peers = new ArrayList<>();
        for (int seed = 0; seed < 41; seed++) {
            peers.add(peer(random(100, seed)));
        }
        open(patient());
        bytes(fetch(peers.removeFirst()));
        int descriptors = Descriptors.count();
        long pinned = Model.pinnedBytes();
        for (Peer peer : peers) {
            assertThat(bytes(fetch(peer))).isEqualTo(peer.bytes);
        }
        assertThat(BlockStatistics.snapshot().clientConnections()).isEqualTo(41);
        assertThat(Descriptors.count()).isEqualTo(descriptors);
        // Both ends, as docs/blocks.md states.
        assertThat((Model.pinnedBytes() - pinned) / peers.size())
                .isLessThanOrEqualTo(Pages.roundUp(16 << 10) + Pages.size());
        eventually("one thread is left", () -> clientThreads().equals(List.of("verbs4j-block-client")));
    }

    private static List<String> clientThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.matches("verbs4j-block-(client|connector)"))
                .toList();
    }

    @Test
    void itOutlivesAServersRestartAndSaysThatTheOldOneHasGone() throws Exception {
        open(patient());
        CompletableFuture<InetSocketAddress> lost = new CompletableFuture<>();
        cluster.onServerLost((address, _) -> lost.complete(address));
        Peer old = peer(BYTES);
        Peer other = peer(random(100, 2));
        assertThat(bytes(fetch(old))).isEqualTo(BYTES);
        old.server.close();
        assertThat(result(lost)).isEqualTo(old.address());
        assertThat(failure(fetch(old), SERVER_LOST)).hasMessageContaining("Cannot reach");
        assertThat(bytes(fetch(other))).isEqualTo(other.bytes);

        Peer fresh = peer(BlockServer.builder(), old.address(), random(200, 3));
        assertThat(bytes(fetch(fresh))).isEqualTo(fresh.bytes);
        failure(fetch(old), FOREIGN);
        assertThat(bytes(fetch(fresh))).isEqualTo(fresh.bytes);
        eventually("only the good connection is left", () -> fresh.server.clientCount() == 1);
    }

    @Test
    @OnRig(Rig.MODEL)
    void aServerThatStallsHoldsUpNoOther() throws Exception {
        open(patient());
        CompletableFuture<Boolean> admission = new CompletableFuture<>();
        Future<Block> slow = fetch(stalledPeer(admission));
        assertThat(bytes(fetch(peer(BYTES)))).isEqualTo(BYTES);
        assertThat(slow).isNotDone();
        admission.complete(true);
        assertThat(bytes(slow)).isEqualTo(BYTES);
    }

    @Test
    @OnRig(Rig.MODEL)
    void blocksThatAreTakenInOrderFitTheBudgetThoughALaterServerIsQuicker() throws Exception {
        open(patient().budget(64 << 10));
        CompletableFuture<Boolean> admission = new CompletableFuture<>();
        Peer slow = stalledPeer(admission);
        Peer quick = peer(BYTES);
        bytes(fetch(quick));
        List<Future<Block>> blocks = new ArrayList<>();
        for (Peer peer : List.of(slow, quick)) {
            blocks.addAll(cluster.at(peer.address()).fetchAll(Collections.nCopies(50, peer.ticket)));
        }
        Thread.sleep(MOMENT);
        admission.complete(true);
        for (Future<Block> block : blocks) {
            assertThat(bytes(block)).isEqualTo(BYTES);
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    void aRefusalAlsoFailsTheFetchesThatWaitForMemory() throws Exception {
        open(patient().budget(64 << 10));
        List<InetSocketAddress> asked = Collections.synchronizedList(new ArrayList<>());
        Peer refusing = peer(BlockServer.builder().admit((from, _) -> !asked.add(from)), at(Hosts.ROCE, 0), BYTES);
        cluster.at(refusing.address())
                .fetchAll(Collections.nCopies(100, refusing.ticket))
                .forEach(block -> failure(block, REJECTED));
        assertThat(asked).hasSize(1);
        eventually("their memory is free", () -> cluster.allocator().usage().pieces() == 0);
    }

    @Test
    @OnRig(Rig.MODEL)
    @OnFabric(except = Fabric.EFA)
    @Tag("no-qemu-user")
    void aRequestThatFailsBreaksOnlyItsOwnConnection() throws Exception {
        open(patient());
        Peer sound = peer(BYTES);
        server = closeLater(BlockServer.listen(at(Hosts.ROCE, 0)));
        Path file = file(random(1 << 20, 2));
        Ticket shrunk = server.export(file, Access.ON_DEMAND).ticket();
        Files.write(file, new byte[0]);
        Future<Block> doomed = cluster.at(server.localAddress()).fetch(shrunk);
        while (!doomed.isDone()) {
            result(cluster.at(sound.address()).put(sound.ticket, MemorySegment.ofArray(BYTES)));
        }
        failure(doomed, BlockException.Reason.INACCESSIBLE);
    }

    @Test
    @OnRig(Rig.MODEL)
    void anIdleConnectionIsClosedQuietlyAndMadeAgain() throws Exception {
        open(patient().peerTimeout(Duration.ofMillis(400)));
        CompletableFuture<InetSocketAddress> lost = new CompletableFuture<>();
        cluster.onServerLost((address, _) -> lost.complete(address));
        Peer peer = peer(BYTES);
        // So short a timeout may pass on a loaded machine.
        eventually("a fetch has arrived", () -> arrives(peer));
        eventually("it has disconnected", () -> BlockStatistics.snapshot().clientConnections() == 0);
        eventually("the server has noticed", () -> peer.server.clientCount() == 0);
        eventually("another has arrived", () -> arrives(peer));
        assertThat(lost).isNotDone();
    }

    private boolean arrives(Peer peer) {
        return cluster.at(peer.address())
                .fetch(peer.ticket)
                .thenAccept(Block::close)
                .handle((_, failure) -> failure == null)
                .join();
    }

    @Test
    @OnRig(Rig.MODEL)
    @OnFabric(except = Fabric.EFA)
    void openBlocksLeaveRoomInTheLockedMemoryLimitForNewConnections() throws Exception {
        Model.setLockedMemoryLimit(8 << 20);
        server = closeLater(BlockServer.listen(at(Hosts.ROCE, 0)));
        byte[] large = random(6 << 20, 2);
        Ticket ticket = server.export(file(large), Access.ON_DEMAND).ticket();
        open(patient());
        RemoteBlocks first = cluster.at(server.localAddress());
        List<CompletableFuture<Block>> held = first.fetchAll(Collections.nCopies(300, ticket.slice(0, 32 << 10)));
        result(CompletableFuture.allOf(held.toArray(CompletableFuture[]::new)));
        for (int more = 0; more < 5; more++) {
            assertThat(bytes(fetch(peer(BYTES)))).isEqualTo(BYTES);
        }
        assertSame(bytes(first.fetch(ticket)), large);
    }

    @Test
    @OnRig(Rig.MODEL)
    void itOpensItsDeviceAgainAfterAReset() throws Exception {
        open(patient());
        Block kept = result(fetch(peer(BYTES)));
        Model.removeDevice();
        failure(server.ended(), SERVER_LOST);
        Peer fresh = peer(BlockServer.builder(), at(Hosts.ROCE, 0), random(200, 3));
        assertThat(bytes(fetch(fresh))).isEqualTo(fresh.bytes);
        assertThat(bytes(CompletableFuture.completedFuture(kept))).isEqualTo(BYTES);
    }

    @Test
    @OnRig(Rig.MODEL)
    void closingFailsWhatIsConnectingOrWaitingAndWhatComesLater() throws Exception {
        open(patient().budget(16 << 10));
        Peer stalled = stalledPeer(new CompletableFuture<>());
        List<Future<Block>> blocks = new ArrayList<>(List.of(fetch(stalled), fetch(stalled)));
        Thread.sleep(MOMENT);
        cluster.close();
        blocks.add(fetch(stalled));
        for (Future<Block> block : blocks) {
            assertThatThrownBy(() -> result(block)).hasCauseInstanceOf(ResourceClosedException.class);
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    void anUnresolvedAddressAndABlockBeyondTheBudgetAreRefused() throws Exception {
        open(patient().budget(4096));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> cluster.at(InetSocketAddress.createUnresolved("nowhere", 1)))
                .withMessageContaining("nowhere");
        Future<Block> tooLarge = fetch(peer(random(Pages.size() + 1, 1)));
        assertThatThrownBy(() -> result(tooLarge)).hasMessageContaining("more than the budget");
    }
}
