package io.github.verbs4j;

import io.github.verbs4j.internal.path.Opcode;

/** What a request did. Unlike C's {@code ibv_wc_opcode}, it is known when the request failed too. */
public enum Operation {
    /** A receive, for a send by the peer. */
    RECEIVE,
    /** A receive that a write with immediate data used up. Its own buffer is untouched. */
    RECEIVE_OF_WRITE,
    /** A send of any kind. */
    SEND,
    /** An RDMA write. */
    WRITE,
    /** An RDMA read. */
    READ,
    /** An atomic addition. */
    FETCH_AND_ADD,
    /** An atomic compare-and-swap. */
    COMPARE_AND_SWAP,
    /** The binding of a memory window. */
    BIND,
    /** The invalidation of a memory window. */
    INVALIDATE,
    /** An atomic write. */
    ATOMIC_WRITE,
    /** A flush of the peer's memory, to make it visible or persistent. */
    FLUSH;

    static Operation ofOpcode(int opcode) {
        return switch (opcode) {
            case Opcode.WRITE, Opcode.WRITE_IMMEDIATE -> WRITE;
            case Opcode.SEND, Opcode.SEND_IMMEDIATE, Opcode.SEND_INVALIDATE, Opcode.SEND_SEGMENTED -> SEND;
            case Opcode.READ -> READ;
            case Opcode.COMPARE_AND_SWAP -> COMPARE_AND_SWAP;
            case Opcode.FETCH_AND_ADD -> FETCH_AND_ADD;
            case Opcode.INVALIDATE -> INVALIDATE;
            case Opcode.BIND -> BIND;
            case Opcode.ATOMIC_WRITE -> ATOMIC_WRITE;
            case Opcode.FLUSH -> FLUSH;
            default -> RECEIVE;
        };
    }
}
