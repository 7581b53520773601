package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.internal.memory.Registration;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.support.Ranges;

/** Sends and receives whole Ethernet frames. It receives only what its {@linkplain #createFlow flow rules} match. */
public final class RawPacketQueuePair extends QueuePair {
    /** An Ethernet header with a VLAN tag, which some adapters copy out of every frame. */
    private static final int MIN_FRAME = 18;

    RawPacketQueuePair(Lifetime lifetime, QueuePairSetup setup, long handle) {
        super(lifetime, setup, handle);
    }

    /** Makes it ready to send again after a reset or a failure. It is ready when created. */
    public void activate() {
        states.activate(QueuePairAttributes.of(QueuePairState.RTS));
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

    static int checkFrame(MemoryRegion source, long offset, int length) {
        Ranges.check("The length of a frame", length, MIN_FRAME, Integer.MAX_VALUE);
        long _ = source.registration.locate(offset, length, Registration.FRAMES);
        return length;
    }
}
