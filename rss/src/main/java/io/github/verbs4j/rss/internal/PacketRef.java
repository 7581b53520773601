package io.github.verbs4j.rss.internal;

/** Where one packet is. The engine points it at packet after packet, and the API's packet object reads it. */
public class PacketRef {
    /** In place of a buffer's index. */
    public static final int NONE = -1;

    /** The index of the packet's buffer, or {@link #NONE} while it refers to no packet. */
    public int buffer = NONE;

    public int length;

    /** 0 unless it is for a retained packet. */
    public long ticket;
}
