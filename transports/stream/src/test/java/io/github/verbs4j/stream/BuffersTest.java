package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.internal.support.Pages;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.LibraryThreads;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@OnRig(Rig.MODEL)
class BuffersTest extends StreamFixture {
    private static final long FIRST_REGION = Pages.roundUp(36 << 10);

    @ParameterizedTest
    @ValueSource(ints = {1, 100, 256 << 10})
    void aWriterGetsBothBuffersAheadOfAnIdleReaderWhateverTheSizeOfItsWrites(int size) throws Exception {
        StreamOptions options = size == 1 ? OPTIONS.withBuffers(8192, 8192) : OPTIONS;
        Ends ends = connect(Hosts.ROCE, options);
        byte[] bytes = random(size == 1 ? 16 << 10 : 256 << 10, 1);
        for (int at = 0; at < bytes.length; at += size) {
            ends.client().outputStream().write(bytes, at, Math.min(size, bytes.length - at));
        }
        assertThat(ends.server().inputStream().readNBytes(bytes.length)).isEqualTo(bytes);
    }

    @Test
    void soDoesItOfAReaderThatPollsButTakesNothing() throws Exception {
        Ends ends = connect();
        Future<Integer> write = inBackground(() -> ends.client().write(ByteBuffer.wrap(random(256 << 10, 1))));
        while (!write.isDone()) {
            ends.server().available();
        }
        assertThat(ends.server().inputStream().readNBytes(result(write))).isEqualTo(random(256 << 10, 1));
    }

    @Test
    void soDoesItOfAReaderThatHasLeftAfterSleepingInARead() throws Exception {
        Ends ends = connect();
        byte[] bytes = random(256 << 10, 1);
        for (int time = 0; time < 2; time++) {
            Future<Integer> read = blocked(ends.server().inputStream()::read);
            LibraryThreads.awaitSleepOf(Duration.ofMillis(50));
            ends.client().outputStream().write(7);
            assertThat(result(read)).isEqualTo(7);
            ends.client().write(ByteBuffer.wrap(bytes));
            assertThat(ends.server().inputStream().readNBytes(bytes.length)).isEqualTo(bytes);
        }
    }

    @Test
    void twoEndsCanBothWriteBeforeEitherReads() throws Exception {
        Ends ends = connect();
        byte[] bytes = random(256 << 10, 1);
        Future<Integer> other = inBackground(() -> ends.server().write(ByteBuffer.wrap(bytes)));
        ends.client().write(ByteBuffer.wrap(bytes));
        assertThat(ends.client().inputStream().readNBytes(result(other))).isEqualTo(bytes);
        assertThat(ends.server().inputStream().readNBytes(bytes.length)).isEqualTo(bytes);
    }

    @Test
    void aReaderHoldsThePeersSendBufferOnlyUpToItsLimit() throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, OPTIONS);
        RdmaChannel greedy = patient(RdmaChannel.connect(listener.localAddress(), OPTIONS.withBuffers(4096, 16 << 20)));
        int allowed = (4 << 20) + (128 << 10);
        greedy.write(ByteBuffer.allocate(allowed));
        assertThat(fill(greedy)).isLessThanOrEqualTo(128 << 10);
    }

    static final class SmallHeap {
        static void main() throws Exception {
            RdmaServerChannel listener = RdmaServerChannel.listen(at(Hosts.ROCE, 0));
            ByteBuffer bytes = ByteBuffer.allocateDirect(5 << 20);
            List<RdmaChannel> greedy = new ArrayList<>();
            long held = 0;
            for (int i = 0; i < 10; i++) {
                greedy.add(RdmaChannel.connect(listener.localAddress(), OPTIONS.withBuffers(4096, 4 << 20)));
                greedy.getLast().setWriteTimeout(MOMENT);
                assertThatThrownBy(() -> greedy.getLast().write(bytes.clear()))
                        .isInstanceOf(SocketTimeoutException.class);
                held += bytes.position();
            }
            // A sixteenth of the heap, and for each connection what it could hold with the default buffers.
            assertThat(held).isLessThan((4 << 20) + 10 * (384 << 10));
            RdmaChannel modest = RdmaChannel.connect(listener.localAddress());
            modest.setWriteTimeout(PATIENCE);
            modest.write(bytes.clear().limit(256 << 10));
            greedy.forEach(RdmaChannel::close);
            listener.close();
        }
    }

    @Test
    void peersCannotFillTheHeapOfAServerThatDoesNotRead() throws Exception {
        Child.run(SmallHeap.class, "-Xmx64m");
    }

    @Test
    void buffersStartSmallAndGrowOnlyInTheDirectionThatIsBusy() throws Exception {
        listen(Hosts.ROCE, OPTIONS);
        long before = Model.pinnedBytes();
        Ends ends = connect();
        assertCarries(ends.server(), ends.client(), 100);
        assertThat(Model.pinnedBytes() - before).isEqualTo(2 * FIRST_REGION);
        assertCarries(ends.client(), ends.server(), 4 << 20);
        assertThat(Model.pinnedBytes() - before).isEqualTo(2 * FIRST_REGION + (256 << 10));
    }

    @Test
    void aStreamThatCannotGrowGoesOnAndKeepsItsCapacity() throws Exception {
        Ends ends = connect();
        Model.setLockedMemoryLimit(Model.pinnedBytes());
        byte[] bytes = random(256 << 10, 1);
        ends.client().write(ByteBuffer.wrap(bytes));
        assertThat(ends.server().inputStream().readNBytes(bytes.length)).isEqualTo(bytes);
    }

    @Test
    void sizesThatChangeInMidStreamTakeEffectAndLoseNothing() throws Exception {
        Ends ends = connect();
        long atFirst = Model.pinnedBytes();
        for (int size : new int[] {512 << 10, 32 << 10, 64 << 10}) {
            ends.client().stream.resizeBuffers(4096, size);
            ends.server().stream.resizeBuffers(size, 4096);
            assertCarries(ends.client(), ends.server(), 4 << 20);
            // A ring is two regions.
            assertThat(Model.pinnedBytes() - atFirst).isEqualTo(Pages.roundUp(size) + 2 * Pages.roundUp(size / 2));
        }
    }
}
