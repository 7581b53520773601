package io.github.verbs4j;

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
    FLUSH
}
