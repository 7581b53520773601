package io.github.verbs4j.blocks;

import static io.github.verbs4j.blocks.BlockException.Reason.FOREIGN;
import static io.github.verbs4j.blocks.BlockException.Reason.REVOKED;
import static io.github.verbs4j.blocks.BlockException.Reason.SERVER_LOST;
import static io.github.verbs4j.testing.Hosts.at;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PollingTest extends BlockFixture {
    /** Notes how each transfer ended, and that it did so once. */
    private static final class Results implements TransferHandler {
        final Map<Long, Object> byId = new TreeMap<>();

        @Override
        public void onSuccess(long id) {
            assertThat(byId.put(id, SUCCESS)).isNull();
        }

        @Override
        public void onFailure(long id, RuntimeException failure) {
            Object kind = failure instanceof BlockException remote ? remote.reason() : failure.getClass();
            assertThat(byId.put(id, kind)).isNull();
        }
    }

    private static final String SUCCESS = "success";
    private static final byte[] BYTES = random(300_000, 1);

    private final Results results = new Results();
    private PollingBlockClient polling;
    private MemoryRegion exported;
    private Ticket ticket;
    private MemoryRegion own;

    private void connect(BlockClientBuilder builder) throws InterruptedException {
        connect(BlockServer.listen(at(Hosts.ROCE, 0)), builder);
    }

    private void connect(BlockServer listening, BlockClientBuilder builder) throws InterruptedException {
        server = closeLater(listening);
        exported = served(BYTES);
        ticket = server.export(exported, Access.REMOTE_WRITE).ticket();
        polling = closeLater(builder.connectPolling(server.localAddress()));
        own = polling.domain().allocate(BYTES.length, Access.REMOTE_WRITE);
    }

    /** Leaves the client on a connection that reaches the exports. */
    private void showTicket() throws Exception {
        polling.fetch(0, ticket.slice(0, 0), own, 0, _ -> {});
        polling.awaitAll(PATIENCE);
    }

    @ParameterizedTest
    @MethodSource("transports")
    void bytesMoveEachWayAndHandlersRunOnThePollingThread(String host) throws Exception {
        connect(BlockServer.listen(at(host, 0)), patient());
        List<Thread> threads = new ArrayList<>();
        for (int at = 0; at < BYTES.length; at += 1000) {
            polling.fetch(at, ticket.slice(at, 1000), own, at, id -> {
                assertSame(bytes(own, id, 1000), Arrays.copyOfRange(BYTES, (int) id, (int) id + 1000));
                threads.add(Thread.currentThread());
            });
        }
        assertThat(polling.pending()).isEqualTo(300);
        polling.awaitAll(PATIENCE);
        assertThat(threads).hasSize(300).containsOnly(Thread.currentThread());

        byte[] other = random(BYTES.length, 2);
        own.copyIn(0, MemorySegment.ofArray(other));
        List<Block> blocks = new ArrayList<>();
        polling.put(1, ticket, own, 0, _ -> polling.fetch(2, ticket, (_, block) -> blocks.add(block)));
        polling.awaitAll(PATIENCE);
        assertSame(bytes(exported), other);
        assertSame(blocks.getFirst().segment().toArray(JAVA_BYTE), other);
        assertThat(polling.reconnections()).isZero();
    }

    @Test
    @OnRig(Rig.MODEL)
    void staleAndForeignTicketsFailAloneAndByDefaultAloud() throws Exception {
        connect(patient());
        Export closed = server.export(exported);
        closed.close();
        Ticket foreign = closeLater(BlockServer.listen(at(Hosts.ROCE, 0)))
                .export(file(new byte[1]))
                .ticket();
        polling.fetch(0, closed.ticket(), (_, block) -> block.close());
        polling.fetch(1, closed.ticket(), own, 0, results);
        polling.fetch(2, foreign, own, 0, results);
        polling.fetch(3, ticket, own, 0, results);
        assertThatThrownBy(() -> polling.awaitAll(PATIENCE)).hasMessageContaining("revoked");
        polling.awaitAll(PATIENCE);
        assertThat(results.byId.values()).containsExactly(REVOKED, FOREIGN, SUCCESS);
        assertSame(bytes(own), BYTES);
        assertThat(polling.allocator().usage().pieces()).isZero();
    }

    @Test
    @OnRig(Rig.MODEL)
    void transfersOfARegionMakeNoGarbage() throws Exception {
        connect(patient());
        Ticket part = ticket.slice(0, 100);
        TransferHandler handler = _ -> {};
        Runnable round = () -> {
            for (int id = 0; id < 2000; id += 2) {
                polling.fetch(id, part, own, 0, handler);
                polling.put(id + 1, part, own, 100, handler);
            }
            while (polling.pending() > 0) {
                polling.poll();
            }
        };
        // The first rounds make the jobs, and link the calls to native code.
        long least = LongStream.range(0, 50)
                .map(_ -> allocatedBy(round))
                .filter(garbage -> garbage < 2000)
                .findFirst()
                .orElse(Long.MAX_VALUE);
        assertThat(least).as("bytes of garbage in 2000 transfers").isLessThan(2000);
    }

    /** Each step of the paused model answers all that has been posted. */
    @Test
    @OnRig(Rig.MODEL)
    @OnFabric(except = Fabric.EFA)
    void aLoneFetchWaitsForTheDeviceTwiceAndStillChecksItsStampLast() throws Exception {
        connect(patient());
        showTicket();
        // The first export keeps the key valid, so only the stamp tells that this one has closed.
        Export closing = server.export(exported, Access.REMOTE_WRITE);
        Model.setPaused(true);
        for (long id = 1; id <= 2; id++) {
            polling.fetch(id, closing.slice(0, 1000), own, 0, results);
            polling.poll();
            Model.progress();
            assertThat(polling.poll()).isZero();
            if (id == 2) {
                closing.close();
            }
            Model.progress();
            assertThat(polling.poll()).isOne();
        }
        assertThat(results.byId.values()).containsExactly(SUCCESS, REVOKED);
        assertSame(bytes(own, 0, 1000), Arrays.copyOf(BYTES, 1000));
    }

    @Test
    @OnRig(Rig.MODEL)
    void blocksWaitForMemoryAndAHandlerThatThrowsLeaksNone() throws Exception {
        connect(patient().budget(512 << 10));
        List<Block> blocks = new ArrayList<>();
        polling.fetch(0, ticket, (_, block) -> blocks.add(block));
        polling.fetch(1, ticket, (_, block) -> {
            assertSame(block.segment().toArray(JAVA_BYTE), BYTES);
            throw new UnsupportedOperationException("the handler's own");
        });
        assertThat(polling.await(PATIENCE)).isOne();
        assertThatThrownBy(() -> polling.awaitAll(MOMENT)).isInstanceOf(TimeoutException.class);
        blocks.getFirst().close();
        assertThatThrownBy(() -> polling.awaitAll(PATIENCE)).hasMessage("the handler's own");
        assertThat(polling.allocator().usage().pieces()).isZero();
    }

    @Test
    @OnRig(Rig.MODEL)
    void aCallerThatStopsPollingUntilTheServerDropsItLosesNothing() throws Exception {
        connect(patient().peerTimeout(Duration.ofSeconds(1)).window(16 << 10));
        showTicket();
        own.segment().fill((byte) 7);
        polling.put(1, ticket, own, 0, results);
        eventually(
                "a part has landed",
                () -> polling.poll() == 0 && exported.segment().get(JAVA_BYTE, 0) == 7);
        eventually("the server has dropped it", () -> server.clientCount() == 0);
        polling.awaitAll(PATIENCE);
        assertThat(results.byId.values()).containsExactly(SUCCESS);
        assertThat(bytes(exported)).containsOnly(7);
        assertThat(polling.reconnections()).isPositive();
    }

    /** The server would drop the old connection only after twice the timeout, perhaps amid the put. */
    @Test
    @OnRig(Rig.MODEL)
    void afterAPauseOfThePeerTimeoutAPutTakesANewConnection() throws Exception {
        connect(patient().peerTimeout(Duration.ofSeconds(1)));
        showTicket();
        Thread.sleep(1300);
        polling.put(1, ticket, own, 0, results);
        polling.awaitAll(PATIENCE);
        assertThat(results.byId.values()).containsExactly(SUCCESS);
        assertThat(bytes(exported)).containsOnly(0);
        assertThat(polling.reconnections()).isPositive();
    }

    @Test
    @OnRig(Rig.MODEL)
    void pollsReturnWhileTheServerIsSlowToAcceptANewConnection() throws Exception {
        Semaphore admissions = new Semaphore(1);
        BlockServerBuilder slow = BlockServer.builder().admit((_, _) -> {
            admissions.acquireUninterruptibly();
            return true;
        });
        connect(slow.listen(at(Hosts.ROCE, 0)), patient());
        polling.domain().context().liveResources().stream()
                .filter(QueuePair.class::isInstance)
                .forEach(pair -> Model.failQueue(((QueuePair) pair).number()));
        polling.fetch(1, ticket, own, 0, results);
        eventually("a poll returns while the rule stalls", () -> polling.poll() == 0 && admissions.hasQueuedThreads());
        for (int poll = 0; poll < 100; poll++) {
            assertThat(polling.poll()).isZero();
        }
        assertThat(admissions.getQueueLength()).as("attempts to connect").isLessThan(10);
        admissions.release(100);
        polling.awaitAll(PATIENCE);
        assertThat(results.byId.values()).containsExactly(SUCCESS);
        assertSame(bytes(own), BYTES);
    }

    @Test
    @OnRig(Rig.MODEL)
    void aLostServerFailsWhatIsPendingAndThenEachCall() throws Exception {
        connect(patient());
        showTicket();
        server.close();
        polling.fetch(1, ticket, own, 0, results);
        polling.awaitAll(PATIENCE);
        assertThat(results.byId.values()).containsExactly(SERVER_LOST);
        assertThatThrownBy(polling::poll).hasMessageStartingWith("Lost the block server");
        assertThatThrownBy(() -> polling.put(2, ticket, own, 0, results)).hasMessageStartingWith("Lost the block");
        assertThat(polling.pending()).isZero();
    }

    @Test
    @OnRig(Rig.MODEL)
    void aCancelledTransferEndsOnlyWhenTheDeviceIsDoneWithIt() throws Exception {
        connect(patient());
        showTicket();
        Model.setPaused(true);
        polling.put(1, ticket, own, 0, results);
        polling.poll();
        polling.cancelAll();
        polling.fetch(2, ticket.slice(0, 10), own, 0, results);
        assertThat(polling.await(MOMENT)).isZero();
        Model.setPaused(false);
        polling.awaitAll(PATIENCE);
        assertThat(results.byId.values()).containsExactly(CancellationException.class, SUCCESS);
        assertSame(bytes(exported), BYTES);
    }

    @Test
    @OnRig(Rig.MODEL)
    void closingWithAPutPendingThrowsAndTellsEveryHandler() throws Exception {
        connect(patient());
        polling.put(1, ticket, own, 0, _ -> {});
        polling.put(2, ticket, own, 0, results);
        assertThatIllegalStateException()
                .isThrownBy(polling::close)
                .withMessageContaining("awaitAll")
                .withCauseInstanceOf(ResourceClosedException.class);
        assertThat(results.byId).isEqualTo(Map.of(2L, ResourceClosedException.class));
        assertThat(own.isOpen()).isFalse();
    }

    @Test
    @OnRig(Rig.MODEL)
    void anotherThreadMayCloseItOrBeHandedItButNotUseIt() throws Exception {
        connect(patient());
        showTicket();
        assertThat(result(inBackground(() -> catchThrowable(polling::poll)))).isInstanceOf(WrongThreadException.class);
        Model.setPaused(true);
        polling.fetch(1, ticket, own, 0, results);
        polling.poll();
        polling.disown();
        Future<Integer> waiter = blocked(() -> polling.await(PATIENCE.multipliedBy(2)));
        polling.close();
        assertThat(result(waiter)).isOne();
        assertThat(results.byId).isEqualTo(Map.of(1L, ResourceClosedException.class));
    }
}
