package io.github.verbs4j.rss;

/** Takes packets as they are polled. No other thread waits for it, so it may send, close, block or throw. */
@FunctionalInterface
public interface PacketHandler {
    /** Takes one packet, which is lent until this returns unless it is {@linkplain Packet#retain retained}. */
    void onPacket(Packet packet);
}
