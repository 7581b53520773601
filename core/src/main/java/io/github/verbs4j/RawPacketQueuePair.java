package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTS;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.queuepair.Attributes;
import io.github.verbs4j.internal.support.Ranges;

/** Sends and receives whole Ethernet frames. It receives only what its {@linkplain #createFlow flow rules} match. */
public final class RawPacketQueuePair extends QueuePair {
    /** An Ethernet header with a VLAN tag, which some adapters copy out of every frame. */
    private static final int MIN_FRAME = 18;

    private final int maxPayload;

    RawPacketQueuePair(Lifetime lifetime, QueuePairBuilder.Setup setup) {
        super(lifetime, setup);
        maxPayload = context().attributes().maxSegmentedPayload();
    }

    /** Makes it ready to send again after a reset or a failure. It is ready when created. */
    public void activate() {
        states.activate(Attributes.of(IBV_QPS_RTS()));
    }

    @Override
    void afterCreation() {
        activate();
    }

    /** Steers the frames that {@code rule} matches to this queue pair: {@code ibv_create_flow}. */
    public Flow createFlow(FlowRule rule) {
        return Flow.open(this, port(), rule, null);
    }

    /** As {@link #createFlow(FlowRule)}, and counts those frames. */
    public Flow createFlow(FlowRule rule, FlowCounters counters) {
        return Flow.open(this, port(), rule, requireNonNull(counters, "counters"));
    }

    /** Makes a reusable batch of up to {@code capacity} frames, which is at most the send depth. */
    public RawPacketBatch newBatch(int capacity) {
        return new RawPacketBatch(this, capacity);
    }

    /** A signalled {@link #send(long, MemoryRegion, long, int, SendFlags) send}. */
    public void send(long id, MemoryRegion source, long offset, int length) {
        send(id, source, offset, length, SendFlags.NONE);
    }

    /**
     * Sends a frame of at least 18 bytes, from its destination address up to but without its checksum:
     * {@code ibv_post_send}.
     */
    public void send(long id, MemoryRegion source, long offset, int length, SendFlags flags) {
        sends().postSend(
                        id,
                        SendBits.header(Opcode.SEND, flags, 0),
                        source.registration,
                        offset,
                        checkFrame(source, offset, length));
    }

    /**
     * Has the device cut one TCP frame into many, and work out their lengths, sequence numbers and checksums:
     * {@code IBV_WR_TSO}. It needs {@link QueuePairBuilder#segmentation}.
     *
     * @param length of the headers and the payload, which is at most {@link DeviceAttributes#maxSegmentedPayload}
     * @param headerLength of the Ethernet, IP and TCP headers that the range starts with
     * @param segmentSize the most payload in each frame
     */
    public void sendSegmented(
            long id, MemoryRegion source, long offset, int length, int headerLength, int segmentSize, SendFlags flags) {
        long sizes = checkSegments(length, headerLength, segmentSize);
        sends().postSegmented(
                        id,
                        SendBits.header(Opcode.SEND_SEGMENTED, flags, 0),
                        source.registration,
                        offset,
                        length,
                        sizes);
    }

    /** Returns the two sizes as a {@link Requests#pair}. */
    long checkSegments(int length, int headerLength, int segmentSize) {
        int maxHeader = features.maxSegmentedHeader();
        requireBuiltWith(maxHeader > 0, "segmentation(maxHeader)");
        Ranges.check("The length of the headers", headerLength, MIN_FRAME, maxHeader);
        Ranges.check("The size of a segment", segmentSize, 1, Character.MAX_VALUE);
        Ranges.check("The length of the payload", length - headerLength, 1, maxPayload);
        return Requests.pair(segmentSize, headerLength);
    }

    static int checkFrame(MemoryRegion source, long offset, int length) {
        Ranges.check("The length of a frame", length, MIN_FRAME, Integer.MAX_VALUE);
        long _ = source.registration.locate(offset, length, Registration.FRAMES);
        return length;
    }
}
