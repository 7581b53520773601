package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Program;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every operation of RC and UC, checked by the bytes that arrive. */
class ConnectedTransferTest extends DeviceFixture {
    private Link<? extends ConnectedQueuePair> link(String type) {
        return type.equals("RC") ? link() : Link.of(domain.ucQueuePair());
    }

    @ParameterizedTest
    @CsvSource({"RC,0", "RC,1", "RC,32", "RC,4097", "RC,300000", "UC,0", "UC,17", "UC,9000"})
    void sendDeliversItsBytesAndNoMore(String type, int length) throws Exception {
        var link = link(type);
        byte[] data = random(length + 10, length);
        MemoryRegion target = blank(length + 20);
        link.far().receive(Long.MIN_VALUE, target, 7, length + 5);
        link.near().send(-1, filled(data), 10, length);

        Done received = succeed(link.far().receiveCompletions());
        assertThat(received)
                .extracting(Done::id, Done::operation, Done::byteCount, Done::queue, Done::immediate)
                .containsExactly(Long.MIN_VALUE, Operation.RECEIVE, length, link.far(), null);
        assertThat(succeed(link.near().sendCompletions()))
                .extracting(Done::id, Done::operation)
                .containsExactly(-1L, Operation.SEND);
        byte[] expected = new byte[length + 20];
        System.arraycopy(data, 10, expected, 7, length);
        assertThat(bytes(target)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"RC", "UC"})
    void immediateDataComesWithSendsAndWrites(String type) throws Exception {
        var link = link(type);
        byte[] data = random(100, 1);
        MemoryRegion source = filled(data);
        MemoryRegion target = blank(300);
        link.far().receive(1, target, 0, 100);
        link.far().receive(2, target, 100, 100);
        link.near().sendWithImmediate(1, source, 0, 100, 0x01020304, SendFlags.NONE);
        link.near().writeWithImmediate(2, source, 0, 100, target.remoteBuffer(), 200, -2, SendFlags.NONE);

        List<Done> received = take(link.far().receiveCompletions(), 2);
        assertThat(received).extracting(Done::immediate).containsExactly(0x01020304, -2);
        assertThat(received).extracting(Done::operation).containsExactly(Operation.RECEIVE, Operation.RECEIVE_OF_WRITE);
        assertThat(bytes(target, 0, 100)).isEqualTo(data);
        assertThat(bytes(target, 100, 100)).containsOnly(0);
        assertThat(bytes(target, 200, 100)).isEqualTo(data);
    }

    @ParameterizedTest
    @ValueSource(strings = {"RC", "UC"})
    void writeLandsAtItsOffset(String type) throws Exception {
        var link = link(type);
        byte[] data = random(5000, 2);
        MemoryRegion target = blank(6000);
        link.far().receive(0, target, 0, 0);
        link.near().write(1, filled(data), 0, 5000, target.remoteBuffer().slice(500, 5500), 500);
        link.near().send(2, target, 0, 0);

        succeed(link.far().receiveCompletions());
        assertThat(succeed(link.near().sendCompletions()).operation()).isEqualTo(Operation.WRITE);
        assertThat(bytes(target, 1000, 5000)).isEqualTo(data);
        assertThat(bytes(target, 0, 1000)).containsOnly(0);
    }

    @ParameterizedTest
    @ValueSource(ints = {8, 20000})
    void readFetchesThePeersBytes(int length) throws Exception {
        Link<RcQueuePair> link = link();
        byte[] data = random(length + 3, 3);
        MemoryRegion target = blank(length);
        link.near().read(9, target, 0, length, filled(data).remoteBuffer(), 3);

        assertThat(succeed(link.near().sendCompletions()))
                .extracting(Done::id, Done::operation)
                .containsExactly(9L, Operation.READ);
        assertThat(bytes(target)).isEqualTo(Arrays.copyOfRange(data, 3, length + 3));
    }

    @Test
    void atomicsChangeTheValueAndReturnTheOldOne() throws Exception {
        RcQueuePair pair = link().near();
        MemoryRegion counter = blank(16);
        MemoryRegion old = blank(32);
        RemoteBuffer remote = counter.remoteBuffer();
        counter.segment().set(JAVA_LONG, 8, 0x0102030405060708L);
        pair.fetchAndAdd(1, old, 0, remote, 8, 0xf8, SendFlags.NONE);
        pair.compareAndSwap(2, old, 8, remote, 8, 1, 2, SendFlags.NONE);
        pair.newBatch(2)
                .compareAndSwap(3, old, 16, remote, 8, 0x0102030405060800L, -5, SendFlags.NONE)
                .fetchAndAdd(4, old, 24, remote, 8, 6, SendFlags.NONE)
                .post();

        assertThat(take(pair.sendCompletions(), 4))
                .extracting(Done::operation)
                .containsExactly(
                        Operation.FETCH_AND_ADD,
                        Operation.COMPARE_AND_SWAP,
                        Operation.COMPARE_AND_SWAP,
                        Operation.FETCH_AND_ADD);
        assertThat(old.segment().toArray(JAVA_LONG))
                .containsExactly(0x0102030405060708L, 0x0102030405060800L, 0x0102030405060800L, -5);
        assertThat(counter.segment().toArray(JAVA_LONG)).containsExactly(0, 1);
    }

    @Test
    void inlineDataIsCopiedAsItIsPosted() throws Exception {
        Link<RcQueuePair> link = link();
        byte[] data = random(64, 4);
        MemoryRegion source = filled(data);
        MemoryRegion target = blank(64);
        link.near().send(1, source, 0, 64, SendFlags.INLINE);
        source.segment().fill((byte) 0);
        source.close();
        link.far().receive(1, target, 0, 64);

        succeed(link.far().receiveCompletions());
        assertThat(bytes(target)).isEqualTo(data);
    }

    /** Through {@code ibv_wr_*}, rxe in rdma-core 44 would deliver the wrong bytes for both. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void scatterListsOfUnequalPiecesKeepTheirOrder(boolean inline) throws Exception {
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair().maxScatter(3));
        MemoryRegion letters = filled("abcdefghij".getBytes(StandardCharsets.US_ASCII));
        MemoryRegion digits = filled("0123456789".getBytes(StandardCharsets.US_ASCII));
        MemoryRegion target = filled("....................".getBytes(StandardCharsets.US_ASCII));
        link.far()
                .newReceiveBatch(1)
                .receive(1, target, 16, 4)
                .and(target, 9, 0)
                .and(target, 0, 10)
                .post();
        link.near()
                .newBatch(1)
                .send(1, letters, 7, 3, inline ? SendFlags.INLINE : SendFlags.NONE)
                .and(digits, 0, 6)
                .and(letters, 0, 1)
                .post();

        assertThat(succeed(link.far().receiveCompletions()).byteCount()).isEqualTo(10);
        assertThat(bytes(target)).asString().isEqualTo("12345a..........hij0");
    }

    @Test
    void writesGatherAndReadsScatter() throws Exception {
        RcQueuePair pair = Link.of(domain.rcQueuePair().maxScatter(2)).near();
        MemoryRegion local = filled("abcdefgh........".getBytes(StandardCharsets.US_ASCII));
        MemoryRegion remote = blank(5);
        pair.newBatch(2)
                .write(1, local, 5, 3, remote.remoteBuffer(), 0)
                .and(local, 0, 2)
                .read(2, local, 15, 1, remote.remoteBuffer(), 0)
                .and(local, 9, 4)
                .post();

        take(pair.sendCompletions(), 2);
        assertThat(bytes(remote)).asString().isEqualTo("fghab");
        assertThat(bytes(local)).asString().isEqualTo("abcdefgh.ghab..f");
    }

    @Test
    void fencedWriteSendsWhatTheReadBeforeItFetched() throws Exception {
        RcQueuePair pair = link().near();
        byte[] data = random(50_000, 5);
        MemoryRegion staging = blank(50_000);
        MemoryRegion target = blank(50_000);
        pair.newBatch(2)
                .read(1, staging, 0, 50_000, filled(data).remoteBuffer(), 0, SendFlags.UNSIGNALLED)
                .write(2, staging, 0, 50_000, target.remoteBuffer(), 0, SendFlags.FENCE)
                .post();

        assertThat(succeed(pair.sendCompletions()).id()).isEqualTo(2);
        assertThat(bytes(target)).isEqualTo(data);
    }

    @Test
    void reusedBatchCarriesMixedRequestsAndReportsOnlyTheSignalled() throws Exception {
        Link<RcQueuePair> link = link();
        MemoryRegion target = blank(400);
        RcBatch batch = link.near().newBatch(4);
        ReceiveBatch receives = link.far().newReceiveBatch(3);
        for (int round = 0; round < 100; round++) {
            byte[] data = random(400, round);
            MemoryRegion source = filled(data);
            receives.receive(0, target, 100, 100)
                    .receive(1, target, 0, 0)
                    .receive(2, target, 300, 100)
                    .post();
            batch.write(1, source, 0, 100, target.remoteBuffer(), 0, SendFlags.UNSIGNALLED)
                    .send(2, source, 100, 100)
                    .writeWithImmediate(3, source, 200, 100, target.remoteBuffer(), 200, round, SendFlags.UNSIGNALLED)
                    .sendWithImmediate(4, source, 300, 100, ~round, SendFlags.NONE)
                    .post();

            assertThat(take(link.near().sendCompletions(), 2))
                    .extracting(Done::id)
                    .containsExactly(2L, 4L);
            assertThat(take(link.far().receiveCompletions(), 3))
                    .extracting(Done::immediate)
                    .containsExactly(null, round, ~round);
            assertThat(bytes(target)).isEqualTo(data);
            source.close();
        }
    }

    @Test
    void unreliableBatchDelivers() throws Exception {
        Link<UcQueuePair> link = Link.of(domain.ucQueuePair());
        byte[] data = random(200, 6);
        MemoryRegion source = filled(data);
        MemoryRegion target = blank(200);
        link.far().receive(1, target, 100, 100);
        link.near()
                .newBatch(2)
                .write(1, source, 0, 100, target.remoteBuffer(), 0)
                .send(2, source, 100, 100)
                .post();

        succeed(link.far().receiveCompletions());
        assertThat(bytes(target)).isEqualTo(data);
    }

    @Test
    void sendThatComesBeforeItsReceiveIsRetried() throws Exception {
        Link<RcQueuePair> link = link();
        MemoryRegion target = blank(3);
        link.near().send(1, filled(new byte[] {1, 2, 3}), 0, 3);
        assertQuiet(link.near().sendCompletions());
        link.far().receive(1, target, 0, 3);

        succeed(link.near().sendCompletions());
        succeed(link.far().receiveCompletions());
        assertThat(bytes(target)).containsExactly(1, 2, 3);
        assertThat(link.far().query().get(QueuePairAttribute.RNR_TIMER)).hasValue(12);
    }

    @Test
    void subprocessDoesNotHarmTraffic() throws Exception {
        RcQueuePair pair = link().near();
        MemoryRegion source = blank(4096);
        MemoryRegion target = blank(4096);
        Future<String> children = inBackground(() -> Program.shell("true") + Program.shell("echo done"));
        int round = 0;
        do {
            byte[] data = random(4096, round++);
            source.buffer(0, 4096).put(data);
            pair.write(1, source, 0, 4096, target.remoteBuffer(), 0);
            succeed(pair.sendCompletions());
            assertThat(bytes(target)).isEqualTo(data);
        } while (!children.isDone() || round < 3);
        assertThat(result(children)).contains("done");
    }
}
