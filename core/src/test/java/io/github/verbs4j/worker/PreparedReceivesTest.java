package io.github.verbs4j.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.verbs4j.Access;
import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.QueuePairAttributes;
import io.github.verbs4j.QueuePairState;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.ReceiveBatch;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PreparedReceivesTest extends WorkerFixture {
    private final List<Integer> received = new ArrayList<>();
    private MemoryRegion inbox;
    private PreparedReceives buffers;
    private int sent;

    private void record(Completion completion) {
        if (completion.isSuccess()) {
            received.add(inbox.segment().get(ValueLayout.JAVA_INT, buffers.offsetOf(completion.id())));
        }
    }

    /** Sends the next numbers, and waits until each has been received. */
    private void exchange(RcQueuePair sender, int count) throws InterruptedException {
        MemoryRegion source = blank(4);
        for (int end = sent + count; sent < end; ) {
            source.segment().set(ValueLayout.JAVA_INT, 0, sent++);
            sender.send(0, source, 0, 4);
            runUntil(() -> received.size() == sent && sender.sendSpace() == DEPTH);
        }
        assertThat(received).isEqualTo(IntStream.range(0, sent).boxed().toList());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 5, DEPTH, 2 * DEPTH})
    void buffersGoRoundAgainAndAgain(int count) throws Exception {
        inbox = blank(8L * count + 7);
        buffers = far.receiveInto(inbox, 8, this::record);
        assertThat(buffers.count()).isEqualTo(Math.min(count, DEPTH));
        exchange(near, 2 * DEPTH + 3);
        assertThat(far.receiveCounters().outstanding()).isEqualTo(buffers.count());
    }

    @Test
    void keptBuffersHoldTheirBytesUntilReleasedInAnyOrder() throws Exception {
        inbox = blank(4 * 8);
        List<Integer> kept = new ArrayList<>();
        buffers = far.receiveInto(inbox, 8, completion -> {
            record(completion);
            if (received.size() <= 3) {
                kept.add(buffers.keep(completion));
                assertThatIllegalStateException().isThrownBy(() -> buffers.keep(completion));
            }
        });
        exchange(near, 10);
        assertThat(kept).containsExactly(0, 1, 2);
        assertThat(kept).allMatch(index -> inbox.segment().get(ValueLayout.JAVA_INT, 8L * index) == index);
        assertThat(far.receiveCounters().outstanding()).isOne();

        result(inBackground(() -> {
            buffers.release(1);
            return null;
        }));
        int[] indexes = {9, 2, -1, 0, 1};
        assertThatIllegalStateException().isThrownBy(() -> buffers.release(indexes, 1, 4));
        assertThat(indexes).containsExactly(9, -1, -1, -1, 1);
        assertThat(far.receiveCounters().outstanding()).isEqualTo(4);
        exchange(near, 2 * DEPTH);
    }

    @Test
    void spareBuffersKeepTheQueueFullWhileOthersAreKept() throws Exception {
        inbox = blank(8 * (DEPTH + 3));
        List<Integer> kept = new ArrayList<>();
        buffers = far.receiveInto(inbox, DEPTH + 3, List.of(new PreparedReceives.Piece(0, 8, 8)), completion -> {
            record(completion);
            if (received.size() <= 4) {
                kept.add(buffers.keep(completion));
            }
        });
        exchange(near, 3);
        assertThat(far.receiveCounters().outstanding()).isEqualTo(DEPTH);
        exchange(near, DEPTH);
        assertThat(far.receiveCounters().outstanding()).isEqualTo(DEPTH - 1);
        assertThat(kept).allMatch(index -> inbox.segment().get(ValueLayout.JAVA_INT, 8L * index) == index);

        kept.forEach(buffers::release);
        exchange(near, DEPTH + 5);
        assertThat(far.receiveCounters().outstanding()).isEqualTo(DEPTH);
    }

    /** While they fill the queue and come back in order, buffers are posted again by a shorter way. */
    @Test
    void buffersThatFillTheQueueFallOutOfOrderAndBackWithoutLoss() throws Exception {
        Random random = new Random(1);
        Map<Integer, Integer> kept = new HashMap<>();
        inbox = blank(8 * DEPTH);
        buffers = far.receiveInto(inbox, 8, completion -> {
            record(completion);
            assertThat(kept).doesNotContainKey((int) completion.id());
            if (random.nextInt(2 * DEPTH) == 0) {
                kept.put(buffers.keep(completion), received.getLast());
            }
        });
        MemoryRegion source = blank(4 * DEPTH);
        while (sent < 30 * DEPTH) {
            for (int i = random.nextInt(DEPTH - kept.size() + 1); i > 0; i--) {
                source.segment().setAtIndex(ValueLayout.JAVA_INT, i - 1, sent++);
                near.send(0, source, 4L * (i - 1), 4);
            }
            runUntil(() -> received.size() == sent && near.sendSpace() == DEPTH);
            assertThat(far.receiveCounters().outstanding()).isEqualTo(DEPTH - kept.size());
            kept.forEach((index, number) -> assertThat(inbox.segment().get(ValueLayout.JAVA_INT, 8L * index))
                    .isEqualTo(number));
            if (random.nextBoolean()) {
                kept.keySet().forEach(buffers::release);
                kept.clear();
            }
        }
        assertThat(received).isEqualTo(IntStream.range(0, sent).boxed().toList());
    }

    @Test
    void handlerThatThrowsLosesNoBuffer() throws Exception {
        buffers = far.receiveInto(blank(8), 8, _ -> {
            throw new ArithmeticException();
        });
        for (int i = 0; i < 3; i++) {
            near.send(0, blank(1), 0, 1);
            assertThatExceptionOfType(ArithmeticException.class).isThrownBy(() -> runUntil(() -> false));
            assertThat(far.receiveCounters().outstanding()).isOne();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void flushedBuffersComeBackAfterAReset(boolean pollsBeforeReconnecting) throws Exception {
        inbox = blank(5 * 8);
        List<CompletionStatus> failures = new ArrayList<>();
        buffers = far.receiveInto(inbox, 8, completion -> {
            record(completion);
            if (!completion.isSuccess()) {
                failures.add(completion.status());
            }
        });
        exchange(near, 3);
        far.modify(QueuePairAttributes.of(QueuePairState.ERROR));
        if (pollsBeforeReconnecting) {
            runUntil(() -> failures.size() >= 5);
            assertThat(worker.await(MOMENT)).isZero();
        }
        near.reset();
        far.reset();
        Link.of(near, far, Link.OPTIONS);
        exchange(near, DEPTH);
        assertThat(failures).hasSize(5).containsOnly(CompletionStatus.FLUSHED);
        assertThat(far.receiveCounters().outstanding()).isEqualTo(5);
    }

    @Test
    void piecesScatterAMessage() throws Exception {
        inbox = blank(300);
        far.receiveInto(
                inbox,
                2,
                List.of(new PreparedReceives.Piece(0, 10, 10), new PreparedReceives.Piece(100, 0, 200)),
                note);
        byte[] data = random(110, 1);
        near.send(0, filled(data), 0, 4, SendFlags.UNSIGNALLED);
        near.send(0, filled(data), 0, 110, SendFlags.UNSIGNALLED);
        assertThat(next(2)).extracting(Done::byteCount).containsExactly(4, 110);
        assertThat(bytes(inbox, 10, 10)).isEqualTo(Arrays.copyOf(data, 10));
        assertThat(bytes(inbox, 100, 100)).isEqualTo(Arrays.copyOfRange(data, 10, 110));
    }

    @Test
    void sharedQueueServesSeveralPairs() throws Exception {
        SharedReceiveQueue shared =
                domain.sharedReceiveQueue().depth(4).worker(worker).create();
        inbox = blank(3 * 8);
        buffers = shared.receiveInto(inbox, 8, this::record);
        for (int i = 0; i < 2; i++) {
            RcQueuePair sender = builder().worker(worker).create();
            RcQueuePair receiver = builder().sharedReceives(shared).create();
            Link.of(sender, receiver, Link.OPTIONS);
            assertThatIllegalStateException().isThrownBy(() -> receiver.receiveInto(inbox, 8, note));
            exchange(sender, 7);
            receiver.close();
        }
    }

    @Test
    void excludesOtherReceives() {
        MemoryRegion memory = blank(64);
        ReceiveBatch batch = far.newReceiveBatch(1).receive(1, memory, 0, 8);
        far.receiveInto(memory, 8, note);
        assertThatIllegalStateException().isThrownBy(batch::post).withMessageContaining("receiveInto");
        assertThatIllegalStateException().isThrownBy(() -> far.receive(1, memory, 0, 8));
        assertThatIllegalStateException().isThrownBy(() -> far.receiveInto(memory, 8, note));

        near.receive(1, memory, 0, 8);
        assertThatIllegalStateException()
                .isThrownBy(() -> near.receiveInto(memory, 8, note))
                .withMessageContaining("have been posted");
        assertThatIllegalStateException()
                .isThrownBy(() -> link().near().receiveInto(memory, 8, note))
                .withMessageContaining("needs a worker");
    }

    @Test
    void closedRegionIsFreedOnlyOnceTheDeviceHasLetGo() throws Exception {
        inbox = blank(64);
        far.receiveInto(inbox, 8, note);
        inbox.close();
        Thread.sleep(MOMENT);
        assertThat(inbox.released()).isNotDone();
        far.close();
        result(inbox.released());
        assertThat(next(8)).extracting(Done::status).containsOnly(CompletionStatus.FLUSHED);
    }

    @Test
    @OnRig(Rig.MODEL)
    void buffersFollowTheirRegionToANewKey() throws Exception {
        inbox = domain.allocate(8, Access.LOCAL_WRITE);
        buffers = far.receiveInto(inbox, 8, completion -> {
            record(completion);
            inbox.changeAccess(Access.LOCAL_WRITE, Access.WINDOW_BIND);
        });
        int firstKey = inbox.remoteBuffer().key();
        exchange(near, DEPTH + 2);
        assertThat(inbox.remoteBuffer().key()).isNotEqualTo(firstKey);
    }

    @Test
    @OnRig(Rig.MODEL)
    void regionThatLosesItsRightFailsOnePollAndNoOtherQueue() throws Exception {
        inbox = domain.allocate(8, Access.LOCAL_WRITE, Access.WINDOW_BIND);
        far.receiveInto(inbox, 8, _ -> inbox.changeAccess(Access.REMOTE_READ));
        near.send(0, blank(1), 0, 1, SendFlags.UNSIGNALLED);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> runUntil(() -> false))
                .withMessageContaining("LOCAL_WRITE");
        write(near, 1);
        assertThat(next(1)).extracting(Done::id).containsExactly(1L);
    }
}
