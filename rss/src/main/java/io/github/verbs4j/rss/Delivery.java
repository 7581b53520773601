package io.github.verbs4j.rss;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.ResourceGroup;

/**
 * Takes one poll's packets through its handler, and gives their buffers back. Only the thread that is polling the queue
 * uses it.
 *
 * <p>Packets come from the inbox or, where the queue has a feed to itself, straight from its completions.
 */
final class Delivery implements CompletionHandler {
    static final int MAX_PACKETS = 64;

    long packets;
    long bytes;

    private final Inbox inbox;
    private final Feed feed;
    private final Buffers buffers;
    private final ResourceGroup resources;
    private final Packet packet;

    /** The slots of the packets that have been given and not retained. */
    private final int[] finished = new int[MAX_PACKETS];

    private PacketHandler handler = _ -> {};
    private int given;
    private int free;

    Delivery(RssQueue queue, Inbox inbox, Feed feed, ResourceGroup resources) {
        this.inbox = inbox;
        this.feed = feed;
        this.resources = resources;
        buffers = feed.buffers;
        packet = new Packet(queue, this, feed, inbox.options.pieces);
    }

    /** Returns how many packets it gave, which is at most {@code limit}. */
    @SuppressWarnings("ReferenceEquality")
    int run(PacketHandler next, int limit) {
        // A store of a reference costs a barrier of the collector.
        if (handler != next) {
            handler = next;
        }
        given = 0;
        free = 0;
        try {
            if (inbox.ready.size() == 0) {
                feed.pump(this, limit);
            }
            if (given == 0) {
                giveFromInbox(limit);
            }
            return given;
        } finally {
            packet.slot = Packet.NONE;
            packets += given;
            if (free > 0) {
                inbox.finished.addAll(finished, free);
                feed.freed();
            }
        }
    }

    /** A method of its own, since inlining the pump can use up the JIT's budget. This is then one call, not many. */
    private void giveFromInbox(int limit) {
        for (int left = Math.min(inbox.ready.size(), limit); left > 0 && resources.isOpen(); left--) {
            long entry = inbox.ready.peek(0);
            inbox.ready.skip(1);
            give(Inbox.slot(entry), Inbox.length(entry));
        }
    }

    /** A packet may pass the inbox only if that holds no older one. */
    @Override
    public void onCompletion(Completion completion) {
        if (completion.isSuccess() && (given > 0 || inbox.ready.size() == 0) && resources.isOpen()) {
            int slot = (int) completion.id();
            give(slot, buffers.record(slot, completion));
        } else {
            feed.onCompletion(completion);
        }
    }

    private void give(int slot, int length) {
        given++;
        bytes += length;
        finished[free++] = slot;
        packet.slot = slot;
        packet.length = length;
        handler.onPacket(packet);
    }

    /** Keeps the buffer of the packet that is in the handler from being given back. */
    void withhold(int slot) {
        if (free == 0 || finished[free - 1] != slot) {
            throw new IllegalStateException("This packet is retained already");
        }
        free--;
    }
}
