package io.github.verbs4j.address;

/** The protocol that a queue pair, or for UD an address handle, speaks. One Ethernet port may offer several. */
public enum Transport {
    /** Native InfiniBand. */
    INFINIBAND,
    /** InfiniBand's transport in Ethernet frames; it does not cross routers. */
    ROCE_V1,
    /** InfiniBand's transport over UDP. */
    ROCE_V2,
    /** RDMA over TCP. It connects only through the connection manager. */
    IWARP,
    /** Cisco's usNIC. */
    USNIC,
    /** Amazon's Elastic Fabric Adapter. It has datagrams, reliable or not, and no connections. */
    EFA,
    /** One that this release does not know. */
    UNKNOWN
}
