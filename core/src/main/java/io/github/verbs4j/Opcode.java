package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_ATOMIC_CMP_AND_SWP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_ATOMIC_FETCH_AND_ADD;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_BIND_MW;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_LOCAL_INV;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_RDMA_READ;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_RDMA_WRITE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_RDMA_WRITE_WITH_IMM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_SEND;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_SEND_WITH_IMM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WR_SEND_WITH_INV;

/**
 * {@code enum ibv_wr_opcode}. A record, not an enum, because the JIT trusts a constant record's fields to be constant.
 *
 * @param kind its operation, as in a {@link RequestId}
 * @param fetches whether it writes to local memory
 */
record Opcode(int code, long kind, boolean fetches) {
    static final Opcode SEND = new Opcode(IBV_WR_SEND(), Operation.SEND, false);
    static final Opcode SEND_IMMEDIATE = new Opcode(IBV_WR_SEND_WITH_IMM(), Operation.SEND, false);
    static final Opcode SEND_INVALIDATE = new Opcode(IBV_WR_SEND_WITH_INV(), Operation.SEND, false);
    static final Opcode WRITE = new Opcode(IBV_WR_RDMA_WRITE(), Operation.WRITE, false);
    static final Opcode WRITE_IMMEDIATE = new Opcode(IBV_WR_RDMA_WRITE_WITH_IMM(), Operation.WRITE, false);
    static final Opcode READ = new Opcode(IBV_WR_RDMA_READ(), Operation.READ, true);
    static final Opcode FETCH_AND_ADD = new Opcode(IBV_WR_ATOMIC_FETCH_AND_ADD(), Operation.FETCH_AND_ADD, true);
    static final Opcode COMPARE_AND_SWAP = new Opcode(IBV_WR_ATOMIC_CMP_AND_SWP(), Operation.COMPARE_AND_SWAP, true);
    static final Opcode BIND = new Opcode(IBV_WR_BIND_MW(), Operation.BIND, false);
    static final Opcode INVALIDATE = new Opcode(IBV_WR_LOCAL_INV(), Operation.INVALIDATE, false);

    private Opcode(int code, Operation operation, boolean fetches) {
        this(code, RequestId.kind(operation), fetches);
    }

    /** Immediate data is big-endian on the wire, so a C peer reads it with {@code ntohl}. */
    static int immediate(int value) {
        return Integer.reverseBytes(value);
    }
}
