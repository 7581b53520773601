package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@OnRig(Rig.MODEL)
class SegmentationTest extends DeviceFixture {
    private static final int HEADER = 54;
    private static final int SEQUENCE_NUMBER = 38;
    private static final int SLOT = 2048;
    private static final byte[] PAYLOAD = random(4000, 1);

    private MemoryRegion frame() {
        byte[] frame = Frames.ip(
                Frames.UNTAGGED, Protocol.TCP, Frames.at("192.0.2.1", 1000), Frames.at("192.0.2.2", 2000), PAYLOAD);
        // The TCP header's sequence number, and its length in words.
        ByteBuffer.wrap(frame).putInt(SEQUENCE_NUMBER, 1000).put(SEQUENCE_NUMBER + 8, (byte) 0x50);
        return filled(frame);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void oneSendLeavesAsFramesOfTheSegmentSize(boolean batched) throws Exception {
        RawPacketQueuePair sink = domain.rawPacketQueuePair().create();
        sink.createFlow(FlowRule.all());
        MemoryRegion inbox = blank(3 * SLOT);
        for (int slot = 0; slot < 3; slot++) {
            sink.receive(slot, inbox, slot * SLOT, SLOT);
        }
        RawPacketQueuePair pair =
                domain.rawPacketQueuePair().segmentation(64).maxScatter(2).create();
        MemoryRegion frame = frame();
        if (batched) {
            pair.newBatch(1)
                    .sendSegmented(7, frame, 0, HEADER + 100, HEADER, 1460, SendFlags.NONE)
                    .and(frame, HEADER + 100, PAYLOAD.length - 100)
                    .post();
        } else {
            pair.sendSegmented(7, frame, 0, HEADER + PAYLOAD.length, HEADER, 1460, SendFlags.NONE);
        }
        assertThat(succeed(pair.sendCompletions()))
                .extracting(Done::id, Done::operation)
                .containsExactly(7L, Operation.SEND);
        List<Done> frames = take(sink.receiveCompletions(), 3);
        assertThat(frames).extracting(Done::byteCount).containsExactly(HEADER + 1460, HEADER + 1460, HEADER + 1080);
        ByteBuffer joined = ByteBuffer.allocate(PAYLOAD.length);
        for (Done done : frames) {
            ByteBuffer received = ByteBuffer.wrap(bytes(inbox, done.id() * SLOT, done.byteCount()));
            assertThat(received.getInt(SEQUENCE_NUMBER)).isEqualTo(1000 + joined.position());
            joined.put(received.position(HEADER));
        }
        assertThat(joined.array()).isEqualTo(PAYLOAD);
    }

    @Test
    void whatTheDeviceCouldNotTakeIsRefusedFirst() {
        MemoryRegion frame = frame();
        RawPacketQueuePair plain = domain.rawPacketQueuePair().create();
        assertThatIllegalStateException()
                .isThrownBy(() -> plain.sendSegmented(1, frame, 0, 999, HEADER, 100, SendFlags.NONE))
                .withMessageContaining("segmentation(maxHeader)");
        RawPacketQueuePair pair =
                domain.rawPacketQueuePair().segmentation(HEADER).create();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.sendSegmented(1, frame, 0, 999, HEADER + 1, 100, SendFlags.NONE))
                .withMessageContaining("length of the headers");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.sendSegmented(1, frame, 0, HEADER, HEADER, 100, SendFlags.NONE))
                .withMessageContaining("length of the payload");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.sendSegmented(1, frame, 0, 60, HEADER, 100, SendFlags.INLINE))
                .withMessageContaining("cannot be inline");
        assertThatExceptionOfType(IndexOutOfBoundsException.class)
                .isThrownBy(() -> pair.sendSegmented(1, frame, -8, 999, HEADER, 100, SendFlags.NONE));
        assertThat(pair.sendCounters().posted()).isZero();
    }
}
