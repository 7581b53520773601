package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_GRH;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_RECV_RDMA_WITH_IMM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_SUCCESS;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_IMM;

import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_wc;
import java.lang.ref.Reference;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The end of a request: {@code struct ibv_wc}. A completion queue reuses one object for all of them, so it is valid
 * only in the handler that it is given to, and throws {@link IllegalStateException} outside it.
 *
 * <p>If the request failed, only the id, status, operation, queue and vendor error mean anything; the rest reads as 0.
 */
public final class Completion {
    private final Poller poller;

    private final Set<CompletionField> fields;
    private final Quirks quirks;

    /** The address of the native completion; 0 outside a handler. */
    long current;

    Completion(Poller poller, Set<CompletionField> fields, Quirks quirks) {
        this.quirks = quirks;
        this.poller = poller;

        this.fields = fields;
    }

    /** The id that the request was posted with. */
    public long id() {
        return longAt(ibv_wc.wr_id$offset());
    }

    /** Whether the request succeeded. */
    public boolean isSuccess() {
        return intAt(ibv_wc.status$offset()) == IBV_WC_SUCCESS();
    }

    /** How it ended. */
    public CompletionStatus status() {
        return Codes.completionStatus(intAt(ibv_wc.status$offset()));
    }

    /**
     * Returns this completion if the request succeeded.
     *
     * @throws RequestFailedException with the likely cause if it did not
     */
    public Completion requireSuccess() {
        if (!isSuccess()) {
            throw new RequestFailedException(this);
        }
        return this;
    }

    /** What the request was. */
    public Operation operation() {
        return intAt(ibv_wc.opcode$offset()) == IBV_WC_RECV_RDMA_WITH_IMM()
                ? Operation.RECEIVE_OF_WRITE
                : RequestId.operation(nativeId());
    }

    /**
     * The queue that the request was posted to, which may be closed by now. For a shared receive it is the queue pair
     * that the message came through, if one did.
     */
    public RequestQueue queue() {
        return poller.queueOf(nativeId());
    }

    /** The {@link RequestQueue#attachment} of {@link #queue}. */
    public @Nullable Object attachment() {
        return queue().attachment();
    }

    /** The size of what was received. On a UD queue pair it includes the {@link RouteHeader}. */
    public int byteCount() {
        return intAt(ibv_wc.byte_len$offset());
    }

    /** The device's own code for a failure. */
    public int vendorError() {
        return intAt(ibv_wc.vendor_err$offset());
    }

    /** Whether the message came with immediate data. */
    public boolean hasImmediate() {
        return hasFlag(IBV_WC_WITH_IMM());
    }

    /** The immediate data, or 0. It is the number that a C peer passed to {@code htonl}. */
    public int immediate() {
        return hasImmediate() ? Opcode.immediate(intAt(ibv_wc.imm_data$offset())) : 0;
    }

    /** Whether the message invalidated a memory window. */
    public boolean hasInvalidatedKey() {
        return hasFlag(quirks.invalidationFlags());
    }

    /** The key of that window, or 0. */
    public int invalidatedKey() {
        return hasInvalidatedKey() ? intAt(ibv_wc.invalidated_rkey$offset()) : 0;
    }

    /** The number of the queue pair that sent a datagram. */
    public int sourceQueuePair() {
        return intAt(ibv_wc.src_qp$offset());
    }

    /** The LID that a datagram came from, on InfiniBand. */
    public int sourceLid() {
        return narrowField(ibv_wc.slid$offset(), Short.SIZE);
    }

    /** The service level that a datagram came with, on InfiniBand. */
    public int serviceLevel() {
        return narrowField(ibv_wc.sl$offset(), 4);
    }

    /** Whether a datagram's first 40 bytes hold a {@link RouteHeader}, as on RoCE they always do. */
    public boolean hasRouteHeader() {
        return hasFlag(IBV_WC_GRH());
    }

    /** Whether the device found a frame's IPv4 and TCP or UDP checksums right. */
    public boolean isChecksumValid() {
        return hasFlag(quirks.checksumFlag());
    }

    /** When it completed, by {@link Context#readClock}. Needs {@link CompletionField#TIMESTAMP}. */
    public long timestamp() {
        return optional(CompletionField.TIMESTAMP);
    }

    /** When it completed, in nanoseconds since 1970 by the device. Needs {@link CompletionField#WALL_CLOCK}. */
    public long wallClockNanos() {
        return optional(CompletionField.WALL_CLOCK);
    }

    /** The 16 bits of the VLAN tag that was stripped from a frame, or 0. Needs {@link CompletionField#VLAN}. */
    public int vlanTag() {
        return (char) optional(CompletionField.VLAN);
    }

    /** The tag of the flow rule that a frame matched. Needs {@link CompletionField#FLOW_TAG}. */
    public int flowTag() {
        return (int) optional(CompletionField.FLOW_TAG);
    }

    private long optional(CompletionField field) {
        if (!fields.contains(field)) {
            throw new IllegalStateException("The completion queue was not created with CompletionField." + field);
        }
        return longAt(ExtendedReader.offset(field));
    }

    private boolean hasFlag(int flag) {
        return (intAt(ibv_wc.wc_flags$offset()) & flag) != 0;
    }

    /** A field that shares its word with others. */
    private int narrowField(long offset, int bits) {
        return intAt(offset & -Integer.BYTES) >>> (offset % Integer.BYTES * Byte.SIZE) & ((1 << bits) - 1);
    }

    private int intAt(long offset) {
        int value = Memory.getInt(current(), offset);
        // The poller keeps the memory.
        Reference.reachabilityFence(this);
        return value;
    }

    private long longAt(long offset) {
        long value = Memory.getLong(current(), offset);
        Reference.reachabilityFence(this);
        return value;
    }

    private long nativeId() {
        long owner = CompletionBuffer.owner(current());
        Reference.reachabilityFence(this);
        return owner;
    }

    private long current() {
        long address = current;
        if (address == 0) {
            throw new IllegalStateException("A completion is valid only in its handler. Copy out what you need.");
        }
        return address;
    }

    @Override
    public String toString() {
        return current == 0
                ? "a completion outside its handler"
                : operation() + " " + id() + " on " + queue() + " ended with " + status();
    }
}
