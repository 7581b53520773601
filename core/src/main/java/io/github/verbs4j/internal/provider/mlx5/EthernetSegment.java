package io.github.verbs4j.internal.provider.mlx5;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.github.verbs4j.bindings.FastPath;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_context_ops;
import io.github.verbs4j.bindings.generated.ibv_send_wr;
import io.github.verbs4j.bindings.generated.ibv_sge;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.Requests;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The {@code struct mlx5_wqe_eth_seg} of a frame that is sent. Older adapters steer by the frame's first 18 bytes, and
 * need a copy of them here. All adapters accept one.
 */
final class EthernetSegment {
    private static final int HEADER = 18;

    /** Where the length of that copy is, in 16 bits, and then the copy. */
    private static final int COPY_LENGTH = 12;

    private static final int COPY = 14;

    private EthernetSegment() {}

    /** Writes it with {@code copied} bytes of the frame, and returns its size. */
    static int write(long segment, long frame, int copied) {
        Memory.putLong(segment, 0, 0);
        Memory.putLong(segment, Long.BYTES, Long.reverseBytes((long) copied << Short.SIZE));
        if (copied == 0) {
            return Wqe.SEGMENT;
        }
        Memory.copy(frame, segment + COPY, copied);
        return COPY + copied;
    }

    /**
     * How many bytes this adapter needs copied. Only libmlx5 knows, so it is given a frame that is too long to send
     * inline. It writes this segment into the ring's first block, refuses the frame, and tells the device nothing.
     *
     * @param ring the send ring of {@code queuePair}, which is ready to send and has never sent
     */
    static int bytesToCopy(Card card, long queuePair, long ring) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment frame = ibv_sge.allocate(arena);
            ibv_sge.addr(frame, arena.allocate(HEADER).address());
            ibv_sge.length(frame, 1 << 30);
            MemorySegment request = ibv_send_wr.allocate(arena);
            ibv_send_wr.opcode(request, Opcode.SEND);
            ibv_send_wr.send_flags(request, Requests.INLINE);
            ibv_send_wr.sg_list(request, frame);
            ibv_send_wr.num_sge(request, 1);
            MemorySegment block = Memory.at(ring, Wqe.BLOCK).fill((byte) -1);
            MemorySegment post = InlineVerbs.operation(card.context(), ibv_context_ops.post_send$offset());
            FastPath.post(
                    post,
                    queuePair,
                    request.address(),
                    arena.allocate(JAVA_LONG).address());
            boolean none = block.get(JAVA_SHORT, Wqe.SEGMENT + COPY_LENGTH) == 0;
            block.fill((byte) 0);
            return none ? 0 : HEADER;
        }
    }
}
