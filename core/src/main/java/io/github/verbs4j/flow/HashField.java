package io.github.verbs4j.flow;

/** A part of a frame that can go into the RSS hash: {@code enum ibv_rx_hash_fields}. */
public enum HashField {
    /** The source address of IPv4. */
    SOURCE_IPV4,
    /** The destination address of IPv4. */
    DESTINATION_IPV4,
    /** The source address of IPv6. */
    SOURCE_IPV6,
    /** The destination address of IPv6. */
    DESTINATION_IPV6,
    /** The source port of TCP. */
    SOURCE_TCP_PORT,
    /** The destination port of TCP. */
    DESTINATION_TCP_PORT,
    /** The source port of UDP. */
    SOURCE_UDP_PORT,
    /** The destination port of UDP. */
    DESTINATION_UDP_PORT,
    /** The security parameter index of IPsec. */
    IPSEC_SPI,
    /** Takes the other fields from the packet inside a tunnel. */
    INNER
}
