package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.stream.internal.Counters;

/** Why a connection is on TCP. */
public enum Fallback {
    NO_DEVICE("this host has no RDMA device that can be used"),
    PORT_DOWN("no RDMA port of this host is active and has an IP address"),
    LOCKED_MEMORY("the locked-memory limit leaves no room for another connection"),
    NOT_CHOSEN("the options do not choose this peer or port"),
    SHARED_PORT("the listener shares its port, or its side port is taken"),
    NO_AGENT("nothing that speaks verbs4j listens there"),
    NO_ANSWER("the peer did not answer in time"),
    PEER_UNABLE("the peer cannot make an RDMA connection now"),
    RDMA_FAILED("the peer could not be reached by RDMA"),
    PEER_CHOSE_TCP("the peer connected by TCP");

    private final String explanation;

    Fallback(String explanation) {
        this.explanation = explanation;
    }

    public String explanation() {
        return explanation;
    }

    public void count() {
        Counters.ALL.countFallback(name());
    }
}
