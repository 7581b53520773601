package io.github.verbs4j.rss;

/** What a {@link Packet} tells only if its group was asked for it. */
public enum PacketField {
    /** {@link Packet#timestamp}. */
    TIMESTAMP,
    /** {@link Packet#isChecksumValid}. libmlx5 does not report it for work queues, so it needs the software engine. */
    CHECKSUM,
    /** {@link Packet#vlanTag}. The tag is then taken out of the frame. */
    VLAN
}
