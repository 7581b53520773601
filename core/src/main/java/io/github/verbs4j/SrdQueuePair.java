package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_QPS_RTS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_QP_SQ_PSN;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.queue.SrdList;
import io.github.verbs4j.internal.queue.SrdSendQueue;
import io.github.verbs4j.internal.queuepair.Attributes;

/**
 * Scalable reliable datagrams, on Amazon's EFA: sends, reads and writes to any number of peers, with no connection.
 *
 * <p>Nothing keeps its order. Each request is carried out once and has a completion of its own, which says nothing of
 * any other. So if one must follow another, wait for the first to complete. A request that fails leaves the queue pair
 * and the others as they are. A message starts at the beginning of its receive, with no route header.
 *
 * <p>A device answers reads and writes only if the domain of the queue pair that they name has a {@link Destination} at
 * the host that they come from. So both ends call {@link #createDestination}, even if only one posts.
 */
public final class SrdQueuePair extends QueuePair {
    final SrdSendQueue queue = (SrdSendQueue) sendSide();

    SrdQueuePair(Lifetime lifetime, QueuePairBuilder.Setup setup) {
        super(lifetime, setup);
    }

    @Override
    void afterCreation() {
        states.activate(Attributes.of(IBV_QPS_RTS()).with(IBV_QP_SQ_PSN(), 0));
    }

    /** What peers need to reach this queue pair. Get it there by any means. */
    public QueuePairAddress localAddress() {
        return address(0);
    }

    /** Makes an address handle for a peer: {@code ibv_create_ah}. */
    public Destination createDestination(QueuePairAddress peer) {
        return domain.createDestination(localPath().to(peer, peer.transport()), peer.number(), peer.queueKey());
    }

    /** The most bytes in a send, which is one packet. Reads and writes can be much longer. */
    public int maxMessage() {
        return queue.limits.message();
    }

    /** Makes a reusable batch of up to {@code capacity} requests, which is at most the send depth. */
    public SrdBatch newBatch(int capacity) {
        return new SrdBatch(queue, new SrdList(queue, queue.admitBatch(capacity)));
    }

    /**
     * Sends a message of up to {@link #maxMessage} bytes into one of the peer's receives: {@code IBV_WR_SEND}. If the
     * peer has none posted, it waits for one.
     */
    public void send(long id, MemoryRegion source, long offset, int length, Destination to) {
        send(id, source, offset, length, to, SendFlags.NONE);
    }

    /** The same, with the one flag that SRD has: {@link SendFlags#INLINE}. */
    public void send(long id, MemoryRegion source, long offset, int length, Destination to, SendFlags flags) {
        long header = SendBits.header(Opcode.SEND, flags, 0);
        queue.post(id, header, source.registration, offset, length, to.recipient, null, 0);
    }

    /**
     * Sends {@code count} messages of {@code length} bytes that lie one after another from {@code offset} on, with ids
     * that count up. That costs less than a batch of them.
     *
     * @return how many of the first of them the send queue had room for
     */
    public int sendConsecutive(long firstId, MemoryRegion source, long offset, int length, int count, Destination to) {
        long header = SendBits.header(Opcode.SEND, SendFlags.NONE, 0);
        return queue.postConsecutive(firstId, header, source.registration, offset, length, count, to.recipient);
    }

    /** A send that also gives the peer a {@link Completion#immediate}: {@code IBV_WR_SEND_WITH_IMM}. */
    public void sendWithImmediate(
            long id, MemoryRegion source, long offset, int length, Destination to, int immediate, SendFlags flags) {
        long header = SendBits.header(Opcode.SEND_IMMEDIATE, flags, Opcode.immediate(immediate));
        queue.post(id, header, source.registration, offset, length, to.recipient, null, 0);
    }

    /**
     * Reads the memory of the peer at {@code from}: {@code ibv_wr_rdma_read}.
     *
     * @throws UnsupportedVerbException if the device {@linkplain DeviceAttributes#supportsSrdReads cannot}
     */
    public void read(
            long id,
            MemoryRegion target,
            long offset,
            int length,
            Destination from,
            RemoteBuffer source,
            long sourceOffset) {
        long header = SendBits.header(Opcode.READ, SendFlags.NONE, 0);
        queue.post(
                id, header, target.registration, offset, length, from.recipient, requireNonNull(source), sourceOffset);
    }

    /**
     * Writes to the peer's memory, where the bytes have landed when it completes: {@code ibv_wr_rdma_write}.
     *
     * @throws UnsupportedVerbException if the device or libefa {@linkplain DeviceAttributes#supportsSrdWrites cannot}
     */
    public void write(
            long id,
            MemoryRegion source,
            long offset,
            int length,
            Destination to,
            RemoteBuffer target,
            long targetOffset) {
        long header = SendBits.header(Opcode.WRITE, SendFlags.NONE, 0);
        queue.post(id, header, source.registration, offset, length, to.recipient, requireNonNull(target), targetOffset);
    }

    /**
     * A write that uses up one of the peer's receives to give it a {@link Completion#immediate}:
     * {@code ibv_wr_rdma_write_imm}.
     */
    public void writeWithImmediate(
            long id,
            MemoryRegion source,
            long offset,
            int length,
            Destination to,
            RemoteBuffer target,
            long targetOffset,
            int immediate) {
        long header = SendBits.header(Opcode.WRITE_IMMEDIATE, SendFlags.NONE, Opcode.immediate(immediate));
        queue.post(id, header, source.registration, offset, length, to.recipient, requireNonNull(target), targetOffset);
    }
}
