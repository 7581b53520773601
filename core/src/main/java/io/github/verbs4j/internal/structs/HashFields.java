package io.github.verbs4j.internal.structs;

import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_DST_IPV4;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_DST_IPV6;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_DST_PORT_TCP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_DST_PORT_UDP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_INNER;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_IPSEC_SPI;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_SRC_IPV4;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_SRC_IPV6;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_SRC_PORT_TCP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_RX_HASH_SRC_PORT_UDP;

import io.github.verbs4j.flow.HashField;

/** Converts to {@code enum ibv_rx_hash_fields}. */
public final class HashFields {
    private HashFields() {}

    public static long bit(HashField field) {
        return Integer.toUnsignedLong(
                switch (field) {
                    case SOURCE_IPV4 -> IBV_RX_HASH_SRC_IPV4();
                    case DESTINATION_IPV4 -> IBV_RX_HASH_DST_IPV4();
                    case SOURCE_IPV6 -> IBV_RX_HASH_SRC_IPV6();
                    case DESTINATION_IPV6 -> IBV_RX_HASH_DST_IPV6();
                    case SOURCE_TCP_PORT -> IBV_RX_HASH_SRC_PORT_TCP();
                    case DESTINATION_TCP_PORT -> IBV_RX_HASH_DST_PORT_TCP();
                    case SOURCE_UDP_PORT -> IBV_RX_HASH_SRC_PORT_UDP();
                    case DESTINATION_UDP_PORT -> IBV_RX_HASH_DST_PORT_UDP();
                    case IPSEC_SPI -> IBV_RX_HASH_IPSEC_SPI();
                    case INNER -> IBV_RX_HASH_INNER();
                });
    }
}
