package io.github.verbs4j.internal.queue;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_mr;
import io.github.verbs4j.bindings.generated.ibv_mw;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A list of one request, which a {@link SoftwareFence} gives to the provider later. It has its own copy of whatever the
 * provider would have copied during the post.
 */
final class DeferredRequest extends Requests {
    /** Its place in the ledger. */
    final long position;

    /** Its ticket and tag. */
    final long id;

    /** Whether it waits for the reads and atomics before it. */
    final boolean fenced;

    @Nullable
    DeferredRequest next;

    /** Keeps the copies in native memory for as long as this request is reachable. */
    private final Arena copies = Arena.ofAuto();

    /** Copies the request at {@code index}. With {@code fenced}, the provider is not given its fence. */
    DeferredRequest(Requests requests, int index, long position, long id, boolean fenced) {
        super(1, SEND_WORDS, 1 + requests.extraCount(index));
        this.position = position;
        this.id = id;
        this.fenced = fenced;
        count = 1;
        System.arraycopy(requests.words, index * SEND_WORDS, words, 0, SEND_WORDS);
        if (fenced) {
            words[HEADER] &= ~((long) FENCE << FLAGS_SHIFT);
        }
        copyScatterList(requests, index);
        if (isInline(words[HEADER])) {
            copyInlineData();
        } else if (RequestId.opcode(words[HEADER]) == Opcode.BIND) {
            // The window's struct is about to get its next key, and the region's goes as soon as that closes.
            words[REMOTE_ADDRESS] = copy(words[REMOTE_ADDRESS], ibv_mw.sizeof());
            words[SWAP] = copy(words[SWAP], ibv_mr.sizeof());
        }
    }

    private void copyScatterList(Requests requests, int index) {
        for (int extra = 0; extra < requests.extraCount(index); extra++) {
            extraEntries[extraPlace(0, extra)] = requests.extraAddress(index, extra);
            extraEntries[extraPlace(0, extra) + 1] = requests.extraRange(index, extra);
            extraCounts[0]++;
            scattered = true;
        }
    }

    private void copyInlineData() {
        words[ADDRESS] = copy(words[ADDRESS], upper(words[RANGE]));
        for (int extra = 0; extra < extraCount(0); extra++) {
            extraEntries[extraPlace(0, extra)] = copy(extraAddress(0, extra), upper(extraRange(0, extra)));
        }
    }

    private long copy(long address, long size) {
        MemorySegment copy = copies.allocate(size, Long.BYTES);
        return copy.copyFrom(Memory.at(address, size)).address();
    }
}
