package io.github.verbs4j.direct;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.QueuePair;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.direct.Request.Verb;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;

/** Shows what one post writes to a {@link Lane}'s ring. The card must be done with every earlier request. */
final class RingWatch {
    private static final int SEGMENT = 16;
    private static final int COUNTER_MASK = 0xffff;

    // Places in a send request.
    private static final int QUEUE_NUMBER = 4;
    private static final int SEGMENTS = 7;
    private static final int WINDOW_KEY = 12;
    private static final int BINDING = 68;

    private final Lane lane;
    private final Ring ring;
    private final boolean sends;

    /** The entries of a shared queue start with a link to the next, which is where the card goes on. */
    private final int link;

    private int nextShared;

    RingWatch(Lane lane, boolean sends) {
        this.lane = lane;
        this.sends = sends;
        ring = sends ? Ring.ofSends((QueuePair) lane.queue) : Ring.ofReceives(lane.queue);
        link = lane.queue instanceof SharedReceiveQueue ? SEGMENT : 0;
    }

    Lane lane() {
        return lane;
    }

    int counter() {
        return ring.counter();
    }

    int entriesToEnd() {
        return ring.count() - (ring.counter() & (ring.count() - 1));
    }

    /**
     * Fills the ring with {@code background}, posts, and checks that only the new entries have changed.
     *
     * @return those entries, less the numbers that differ between lanes, which it checks itself
     */
    byte[] post(List<Request> requests, byte background) {
        for (int i = 0; i < ring.count(); i++) {
            ring.entry(i).asSlice(link).fill(background);
        }
        ring.register().fill(background);
        byte[] untouched = ring.entries().toArray(JAVA_BYTE);
        int before = ring.counter();
        lane.post(requests);

        int count = (ring.counter() - before) & COUNTER_MASK;
        assertThat(count).as("entries posted").isBetween(requests.size(), ring.count());
        ByteBuffer written = ByteBuffer.allocate(count * (ring.stride() - link));
        for (int i = 0; i < count; i++) {
            int place = link == 0 ? (before + i) & (ring.count() - 1) : nextShared;
            ByteBuffer entry = ring.entry(place).asByteBuffer();
            nextShared = entry.getChar(2);
            entry.get(0, untouched, place * ring.stride(), ring.stride());
            written.put(entry.position(link));
        }
        assertThat(MemorySegment.ofArray(untouched).mismatch(ring.entries()))
                .as("the first byte that changed outside the requests")
                .isEqualTo(-1);
        if (sends) {
            checkSends(requests, written);
        }
        return written.array();
    }

    private void checkSends(List<Request> requests, ByteBuffer written) {
        int number = Lane.numberOf(lane.queue);
        long doorbell = 0;
        int at = 0;
        for (Request request : requests) {
            doorbell = written.getLong(at);
            int segments = written.get(at + SEGMENTS);
            takeOut(written, at + QUEUE_NUMBER, number, 0);
            if (request.verb().isForWindow()) {
                takeOut(written, at + WINDOW_KEY, lane.firstWindowKey >>> Byte.SIZE, lane.firstWindowKey);
            }
            if (request.verb() == Verb.BIND) {
                takeOut(written, at + BINDING, number, lane.firstWindowKey);
            }
            at += Math.ceilDiv(segments * SEGMENT, ring.stride()) * ring.stride();
        }
        assertThat(at).as("the bytes that the requests say they take").isEqualTo(written.capacity());
        ByteBuffer register = ring.register().asByteBuffer();
        assertThat(List.of(register.getLong(0), register.getLong(register.capacity() - Long.BYTES)))
                .as("the doorbell's halves, one of which is rung with the start of the last request")
                .contains(doorbell);
    }

    /** Checks and clears the upper 24 bits of a word, and makes its last byte relative to {@code origin}. */
    private static void takeOut(ByteBuffer written, int at, int upper, int origin) {
        int word = written.getInt(at);
        assertThat(word >>> Byte.SIZE).as("the number at byte %d", at).isEqualTo(upper);
        written.putInt(at, (word - origin) & 0xff);
    }
}
