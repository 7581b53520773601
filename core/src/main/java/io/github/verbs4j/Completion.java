package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_GRH;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_RECV_RDMA_WITH_IMM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_IMM;

import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.queue.Poller;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The end of a request: {@code struct ibv_wc}. A completion queue reuses one object for all of them, so it is valid
 * only in the handler that it is given to, and throws {@link IllegalStateException} outside it.
 *
 * <p>If the request failed, only the id, status, operation, queue and vendor error mean anything; the rest reads as 0.
 */
public final class Completion {
    static final int OUTSIDE = -1;

    final long[] words;

    private final Poller poller;

    private final Set<CompletionField> fields;
    private final Provider provider;
    private final boolean realTime;

    /** Where the completion starts among its buffer's words; {@link #OUTSIDE} outside a handler. */
    int current = OUTSIDE;

    Completion(Poller poller, Set<CompletionField> fields, Provider provider, boolean realTime) {
        this.provider = provider;
        this.realTime = realTime;
        this.poller = poller;
        this.fields = fields;
        words = poller.buffer.words;
    }

    /** The id that the request was posted with. */
    public long id() {
        return word(Completions.CALLERS_ID);
    }

    /** Whether the request succeeded. */
    public boolean isSuccess() {
        return lower(Completions.STATUS) == Completions.SUCCESS;
    }

    /** How it ended. */
    public CompletionStatus status() {
        return CompletionStatus.ofCode(lower(Completions.STATUS));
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
        Operation operation = Operation.ofOpcode(RequestId.opcode(word(Completions.ID)));
        return operation == Operation.RECEIVE && upper(Completions.STATUS) == IBV_WC_RECV_RDMA_WITH_IMM()
                ? Operation.RECEIVE_OF_WRITE
                : operation;
    }

    /**
     * The queue that the request was posted to, which may be closed by now. For a shared receive it is the queue pair
     * that the message came through, if one did.
     */
    public RequestQueue queue() {
        return (RequestQueue) poller.ownerOf(word(Completions.ID));
    }

    /** The {@link RequestQueue#attachment} of {@link #queue}. */
    public @Nullable Object attachment() {
        return queue().attachment();
    }

    /** The size of what was received. On a UD queue pair it includes the {@link RouteHeader}. */
    public int byteCount() {
        return upper(Completions.BYTES);
    }

    /** The device's own code for a failure. */
    public int vendorError() {
        return lower(Completions.BYTES);
    }

    /** Whether the message came with immediate data. */
    public boolean hasImmediate() {
        return hasFlag(IBV_WC_WITH_IMM());
    }

    /** The immediate data, or 0. It is the number that a C peer passed to {@code htonl}. */
    public int immediate() {
        return hasImmediate() ? Opcode.immediate(lower(Completions.IMMEDIATE)) : 0;
    }

    /** Whether the message invalidated a memory window. */
    public boolean hasInvalidatedKey() {
        return hasFlag(provider.invalidationFlags());
    }

    /** The key of that window, or 0. */
    public int invalidatedKey() {
        return hasInvalidatedKey() ? lower(Completions.IMMEDIATE) : 0;
    }

    /** The number of the queue pair that sent a datagram, or a message on SRD. */
    public int sourceQueuePair() {
        return lower(Completions.FLAGS);
    }

    /** The LID that a datagram came from, on InfiniBand. */
    public int sourceLid() {
        return lower(Completions.SOURCE) >>> Short.SIZE;
    }

    /** The service level that a datagram came with, on InfiniBand. */
    public int serviceLevel() {
        return upper(Completions.SOURCE) & 0xf;
    }

    /** Which of an InfiniBand port's LIDs a datagram was sent to: {@code dlid_path_bits}. */
    int destinationPathBits() {
        return (upper(Completions.SOURCE) >>> Byte.SIZE) & 0x7f;
    }

    /** Whether a datagram's first 40 bytes hold a {@link RouteHeader}, as on RoCE they always do. */
    public boolean hasRouteHeader() {
        return hasFlag(IBV_WC_GRH());
    }

    /** Whether the device found a frame's IPv4 and TCP or UDP checksums right. */
    public boolean isChecksumValid() {
        return hasFlag(provider.checksumFlag());
    }

    /** When it completed, by {@link Context#readClock}. Needs {@link CompletionField#TIMESTAMP}. */
    public long timestamp() {
        return optional(CompletionField.TIMESTAMP);
    }

    /** When it completed, in nanoseconds since 1970 by the device. Needs {@link CompletionField#WALL_CLOCK}. */
    public long wallClockNanos() {
        long time = optional(CompletionField.WALL_CLOCK);
        // A real-time clock gives seconds in the upper half and nanoseconds in the lower.
        return realTime ? TimeUnit.SECONDS.toNanos(time >>> Integer.SIZE) + Integer.toUnsignedLong((int) time) : time;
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
        return word(placeOf(field));
    }

    private boolean hasFlag(int flag) {
        return (upper(Completions.FLAGS) & flag) != 0;
    }

    /** Where an optional field is among a completion's words. */
    static int placeOf(CompletionField field) {
        return switch (field) {
            case TIMESTAMP -> Completions.TIMESTAMP;
            case WALL_CLOCK -> Completions.WALL_CLOCK;
            case VLAN -> Completions.VLAN;
            case FLOW_TAG -> Completions.FLOW_TAG;
        };
    }

    private int lower(int place) {
        return (int) word(place);
    }

    private int upper(int place) {
        return (int) (word(place) >>> Integer.SIZE);
    }

    private long word(int place) {
        int start = current;
        if (start < 0) {
            throw new IllegalStateException("A completion is valid only in its handler. Copy out what you need.");
        }
        return words[start + place];
    }

    @Override
    public String toString() {
        return current == OUTSIDE
                ? "a completion outside its handler"
                : operation() + " " + id() + " on " + queue() + " ended with " + status();
    }
}
