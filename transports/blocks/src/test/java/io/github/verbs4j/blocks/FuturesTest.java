package io.github.verbs4j.blocks;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.blocks.internal.CallbackQueue;
import io.github.verbs4j.testing.BusyCarriers;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@OnRig(Rig.MODEL)
class FuturesTest extends BlockFixture {
    private static final byte[] BYTES = random(1000, 1);

    private Ticket ticket;

    @BeforeEach
    void exportBytes() throws Exception {
        start();
        ticket = server.export(served(BYTES)).ticket();
        bytes(client.fetch(ticket));
    }

    /** As when the stage is attached just after the future was seen to have none. */
    @Test
    void aStageThatBlocksUnforeseenHoldsUpNoLaterFuture() throws Exception {
        CompletableFuture<String> later = new CompletableFuture<>();
        CompletableFuture<String> joined = new CompletableFuture<>();
        CallbackQueue.add(new CallbackQueue.Task() {
            @Override
            public boolean mayBlock() {
                return false;
            }

            @Override
            public void run() {
                joined.complete(later.join());
            }
        });
        CallbackQueue.start(() -> later.complete("done"));
        assertThat(result(joined)).isEqualTo("done");
    }

    @Test
    void eachStageMayJoinTheNextFuture() throws Exception {
        Model.setPaused(true);
        List<CompletableFuture<Block>> blocks = client.fetchAll(Collections.nCopies(200, ticket));
        CompletableFuture<?>[] stages = new CompletableFuture<?>[blocks.size() - 1];
        for (int i = 0; i < stages.length; i++) {
            stages[i] = blocks.get(i).thenRun(blocks.get(i + 1)::join);
        }
        Model.setPaused(false);
        result(CompletableFuture.allOf(stages));
        assertThat(bytes(blocks.getLast())).isEqualTo(BYTES);
    }

    @Test
    void aStageOfReleasedMayJoinItsTransferWhichEndsAfterIt() throws Exception {
        MemoryRegion target = client.domain().allocate(BYTES.length, Access.LOCAL_WRITE);
        Model.setPaused(true);
        Transfer transfer = client.fetch(ticket, target, 0);
        CompletableFuture<?> released = transfer.released();
        CompletableFuture<?> joined = released.thenRun(transfer::join);
        CompletableFuture<Boolean> wasReleased = transfer.thenApply(_ -> released.isDone());
        Model.setPaused(false);
        result(joined);
        assertThat(result(wasReleased)).isTrue();
        assertThat(bytes(target)).isEqualTo(BYTES);
    }

    @Test
    void transfersEndWhileVirtualThreadsOccupyEveryCarrier() throws Exception {
        closeLater(new BusyCarriers());
        client = closeLater(patient().connect(server.localAddress()));
        assertThat(bytes(client.fetch(ticket))).isEqualTo(BYTES);
        byte[] copy = new byte[BYTES.length];
        result(client.fetch(ticket, MemorySegment.ofArray(copy)));
        assertThat(copy).isEqualTo(BYTES);
    }

    @Test
    void askingWhetherItHasEndedKeepsFewFuturesAndOnesCancellingIsNobodyElses() throws Exception {
        CompletableFuture<?> waiting = client.ended();
        client.ended().cancel(false);
        Set<CompletableFuture<?>> distinct = Collections.newSetFromMap(new IdentityHashMap<>());
        Stream.generate(client::ended).limit(100_000).forEach(distinct::add);
        assertThat(distinct.size()).isLessThan(2000);
        client.close();
        result(waiting);
        result(CompletableFuture.allOf(distinct.toArray(CompletableFuture[]::new)));
    }

    @Test
    void thousandsOfCopiesAtOnceAllArriveAndOneCanBeCancelled() throws Exception {
        Model.setPaused(true);
        List<byte[]> copies =
                Stream.generate(() -> new byte[BYTES.length]).limit(5000).toList();
        List<Transfer> transfers = copies.stream()
                .map(copy -> client.fetch(ticket, MemorySegment.ofArray(copy)))
                .toList();
        transfers.getLast().cancel(false);
        result(transfers.getLast().released());
        Model.setPaused(false);
        for (int i = 0; i < copies.size() - 1; i++) {
            result(transfers.get(i));
            assertSame(copies.get(i), BYTES);
        }
        eventually("every chunk is free", () -> client.allocator().usage().pieces() == 0);
    }
}
