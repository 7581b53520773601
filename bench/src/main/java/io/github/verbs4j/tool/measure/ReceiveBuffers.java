package io.github.verbs4j.tool.measure;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionHandler;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.PreparedReceives;
import io.github.verbs4j.RequestQueue;
import java.util.List;

/**
 * The buffers of one receive queue, which serve every size. A worker would post again all that one poll has used, with
 * one doorbell. These are kept from it, so that each post has as many as {@code --recv_post_list} says.
 */
final class ReceiveBuffers {
    /** Each size sets its own. */
    CompletionHandler handler = Completion::requireSuccess;

    private final PreparedReceives buffers;
    private final int[] list;
    private int listed;

    /** Posts {@code count} buffers. */
    ReceiveBuffers(RequestQueue queue, MemoryRegion region, PreparedReceives.Piece layout, int count, int postList) {
        list = new int[postList];
        buffers = queue.receiveInto(region, count, List.of(layout), received -> handler.onCompletion(received));
    }

    long offsetOf(Completion received) {
        return buffers.offsetOf(received.id());
    }

    /** In the handler: adds its buffer to the list, and posts that if it is full. Returns how many it posted. */
    int repost(Completion received) {
        list[listed++] = buffers.keep(received);
        return listed == list.length ? flush() : 0;
    }

    /** Posts the list as it is, and returns its length. */
    int flush() {
        int count = listed;
        listed = 0;
        buffers.release(list, 0, count);
        return count;
    }
}
