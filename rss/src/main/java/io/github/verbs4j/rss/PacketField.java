package io.github.verbs4j.rss;

/** What a {@link Packet} tells only if its group was asked for it. */
public enum PacketField {
    /** {@link Packet#timestamp}. */
    TIMESTAMP,
    /** {@link Packet#isChecksumValid}. libmlx5 does not report it for work queues, so it needs the software engine. */
    CHECKSUM,
    /** {@link Packet#vlanTag}. The tag is then taken out of the frame. */
    VLAN,
    /** {@link Packet#arrivalNanos}, by the adapter's clock if it has one, and else by the host's. */
    ARRIVAL_TIME
}
