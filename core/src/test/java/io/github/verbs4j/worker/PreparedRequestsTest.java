package io.github.verbs4j.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.tuple;

import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.Operation;
import io.github.verbs4j.PreparedSends;
import io.github.verbs4j.PreparedTransfers;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.RequestFailedException;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Link;
import java.util.Arrays;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PreparedRequestsTest extends WorkerFixture {
    private final byte[] data = random(4096, 1);

    @Test
    void writesWaitForSubmitAndOnlyTheLastIsReported() throws Exception {
        MemoryRegion target = blank(300);
        PreparedTransfers writes = near.prepareWrites(filled(data), target.remoteBuffer());
        for (int i = 0; i < 3; i++) {
            assertThat(writes.add(10 + i, 1000L * i, 100L * i, 100)).isTrue();
        }
        assertThat(worker.await(MOMENT)).isZero();
        assertThat(bytes(target)).containsOnly(0);

        writes.submit();
        assertThat(next(1)).extracting(Done::id, Done::operation).containsExactly(tuple(12L, Operation.WRITE));
        for (int i = 0; i < 3; i++) {
            assertThat(bytes(target, 100L * i, 100)).isEqualTo(Arrays.copyOfRange(data, 1000 * i, 1000 * i + 100));
        }
        assertThat(near.sendSpace()).isEqualTo(DEPTH);
    }

    @Test
    void readsFetchTheirRanges() throws Exception {
        MemoryRegion target = blank(64);
        PreparedTransfers reads = near.prepareReads(target, filled(data).remoteBuffer());
        reads.add(1, 0, 4064, 32);
        reads.add(2, 32, 0, 32);
        reads.submit();
        assertThat(next(1)).extracting(Done::id, Done::byteCount).containsExactly(tuple(2L, 32));
        assertThat(bytes(target, 0, 32)).isEqualTo(Arrays.copyOfRange(data, 4064, 4096));
        assertThat(bytes(target, 32, 32)).isEqualTo(Arrays.copyOf(data, 32));
        assertThatIllegalStateException().isThrownBy(() -> reads.addWithImmediate(1, 0, 0, 1, 7));
    }

    @Test
    void sendsCarryTheirImmediateData() throws Exception {
        Assumptions.assumeTrue(near.transport() != Transport.IWARP);
        MemoryRegion inbox = blank(128);
        far.receiveInto(inbox, 64, note);
        PreparedSends sends = near.prepareSends(filled(data), SendFlags.INLINE);
        sends.add(1, 0, 64);
        sends.addWithImmediate(2, 64, 5, 77);
        sends.submitUnsignalled();
        assertThat(next(2))
                .extracting(Done::id, Done::byteCount, Done::immediate)
                .containsExactly(tuple(0L, 64, null), tuple(1L, 5, 77));
        assertThat(bytes(inbox, 0, 69)).isEqualTo(Arrays.copyOf(data, 69));
    }

    @Test
    void fullQueueIsAReturnValueAndUnsignalledRequestsNeverWedgeIt() throws Exception {
        MemoryRegion target = blank(200);
        PreparedTransfers writes = near.prepareWrites(filled(data), target.remoteBuffer());
        int refusals = 0;
        for (int i = 0; i < 200; i++) {
            if (!writes.add(i, i, i, 1)) {
                refusals++;
                assertThat(near.sendSpace()).isZero();
                writes.submitUnsignalled();
                runUntil(() -> near.sendSpace() > 0);
                assertThat(writes.add(i, i, i, 1)).isTrue();
            }
        }
        writes.submit();
        assertThat(next(1)).extracting(Done::id).containsExactly(199L);
        assertThat(refusals).isEqualTo(200 / DEPTH);
        assertThat(bytes(target)).isEqualTo(Arrays.copyOf(data, 200));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void consecutiveRequestsAreAddedAsFarAsTheyFit(boolean inline) throws Exception {
        MemoryRegion target = blank(4000);
        SendFlags flags = inline ? SendFlags.INLINE : SendFlags.NONE;
        PreparedTransfers writes = near.prepareWrites(filled(data), target.remoteBuffer(), flags);
        // One request first, so that those of two blocks come to straddle the ring's end.
        write(near, 0);
        assertThat(next(1)).hasSize(1);
        for (int added = 0; added < 100; ) {
            int count = writes.addConsecutive(added, 96 + 40L * added, 40L * added, 40, 100 - added);
            assertThat(count).isEqualTo(Math.min(DEPTH, 100 - added));
            added += count;
            writes.submit();
            assertThat(next(1)).extracting(Done::id).containsExactly(added - 1L);
        }
        assertThat(bytes(target)).isEqualTo(Arrays.copyOfRange(data, 96, 4096));
        assertThat(writes.addConsecutive(0, 0, 0, 40, 0)).isZero();
        assertThatIndexOutOfBoundsException().isThrownBy(() -> writes.addConsecutive(0, 97, 0, 40, 100));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> writes.addConsecutive(0, 0, 1, 40, 100));
        assertThatIllegalArgumentException().isThrownBy(() -> writes.addConsecutive(0, 0, 0, 40, -1));
    }

    @Test
    void consecutiveSendsAreSeparateMessages() throws Exception {
        MemoryRegion inbox = blank(30);
        far.receiveInto(inbox, 10, note);
        PreparedSends sends = near.prepareSends(filled(data));
        assertThat(sends.addConsecutive(0, 0, 10, 3)).isEqualTo(3);
        sends.submitUnsignalled();
        assertThat(next(3)).extracting(Done::byteCount).containsOnly(10);
        assertThat(bytes(inbox)).isEqualTo(Arrays.copyOf(data, 30));
    }

    @Test
    void anyPostFirstSubmitsWhatWasAdded() throws Exception {
        MemoryRegion source = filled(data);
        MemoryRegion target = blank(3);
        PreparedTransfers writes = near.prepareWrites(source, target.remoteBuffer());
        writes.add(1, 0, 0, 3);
        near.write(2, source, 11, 2, target.remoteBuffer(), 1);
        writes.add(3, 21, 1, 2);
        near.newBatch(1).write(4, source, 32, 1, target.remoteBuffer(), 2).post();
        writes.submit();
        assertThat(next(2)).extracting(Done::id).containsExactly(2L, 4L);
        assertThat(bytes(target)).containsExactly(data[0], data[21], data[32]);
    }

    @Test
    void refusesRangesAsASinglePostDoes() {
        PreparedTransfers writes = near.prepareWrites(filled(data), blank(100).remoteBuffer(), SendFlags.INLINE);
        long[][] outside = {
            {-1, 0, 1},
            {4096, 0, 1},
            {Long.MAX_VALUE, 0, 1},
            {Long.MIN_VALUE, 0, 1},
            {0, 0, -1},
            {0, -1, 1},
            {0, 100, 1},
            {0, Long.MAX_VALUE, 2},
            {0, Long.MIN_VALUE, 0}
        };
        for (long[] range : outside) {
            assertThatIndexOutOfBoundsException().isThrownBy(() -> writes.add(1, range[0], range[1], (int) range[2]));
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> writes.add(1, 0, 0, near.maxInline() + 1))
                .withMessageContaining("maxInline");
        assertThat(near.sendCounters().posted()).isZero();
    }

    @Test
    void refusesARangeWhoseEndOverflows() {
        PreparedTransfers fromSmall = near.prepareWrites(blank(8), blank(64).remoteBuffer());
        PreparedTransfers toSmall = near.prepareWrites(blank(64), blank(8).remoteBuffer());
        assertThatIndexOutOfBoundsException().isThrownBy(() -> fromSmall.add(1, Long.MAX_VALUE, 0, 64));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> toSmall.add(1, 0, Long.MAX_VALUE, 64));
    }

    @Test
    void checksDomainAndRightsAsItIsMade() {
        MemoryRegion foreign = context.createProtectionDomain().allocate(8);
        RemoteBuffer remote = blank(8).remoteBuffer();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> near.prepareSends(foreign))
                .withMessageContaining("another protection domain");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> near.prepareReads(blank(8), remote, SendFlags.INLINE))
                .withMessageContaining("no data to send inline");
    }

    @Test
    void closedRegionRefusesMoreAndIsFreedOnlyAfterWhatWasAdded() throws Exception {
        MemoryRegion source = filled(data);
        PreparedTransfers writes = near.prepareWrites(source, blank(8).remoteBuffer());
        writes.add(1, 0, 0, 8);
        source.close();
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(() -> writes.add(2, 0, 0, 8));
        Thread.sleep(MOMENT);
        assertThat(source.released()).isNotDone();

        near.close();
        result(source.released());
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(writes::submit);
    }

    @Test
    void resetDropsWhatWasAdded() throws Exception {
        MemoryRegion target = blank(2);
        PreparedTransfers writes = near.prepareWrites(filled(data), target.remoteBuffer());
        writes.add(1, 0, 0, 1);
        writes.add(1, 0, 0, 1);
        near.reset();
        far.reset();
        Link.of(near, far, Link.OPTIONS);
        writes.add(2, 1, 1, 1);
        writes.submit();
        assertThat(next(1)).extracting(Done::id, Done::status).containsExactly(tuple(2L, CompletionStatus.SUCCESS));
        assertThat(bytes(target)).containsExactly(0, data[1]);
    }

    @Test
    void failureOfAnUnsignalledRequestIsThrownIfThereIsNoHandler() {
        RcQueuePair pair = Link.of(builder().worker(worker)).near();
        RemoteBuffer forbidden = domain.allocate(8).remoteBuffer();
        PreparedTransfers writes = pair.prepareWrites(blank(8), forbidden);
        writes.add(5, 0, 0, 8);
        writes.submitUnsignalled();
        assertThatExceptionOfType(RequestFailedException.class)
                .isThrownBy(() -> runUntil(() -> false))
                .withMessageContaining("REMOTE_ACCESS_ERROR");
    }
}
