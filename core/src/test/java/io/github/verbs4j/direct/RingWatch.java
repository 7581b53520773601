package io.github.verbs4j.direct;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.QueuePair;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.direct.Request.Verb;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Shows what one post writes to a {@link Lane}'s ring. The card must be done with every earlier request. */
final class RingWatch {
    /** What has been written to one half of the doorbell register: so many of the first bytes of a request. */
    record Doorbell(int half, int request, int bytes) {}

    private static final byte UNWRITTEN_REGISTER = 0x5a;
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
    private List<Doorbell> doorbells = List.of();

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

    /** Those of the last post. */
    List<Doorbell> doorbells() {
        return doorbells;
    }

    int entriesToEnd() {
        return ring.count() - (ring.counter() & (ring.count() - 1));
    }

    /**
     * Fills the ring with {@code background}, posts, and checks that only the new entries have changed.
     *
     * @return those entries, less the numbers that differ between lanes, which it checks itself
     */
    byte[] post(Post post, byte background) {
        List<Request> requests = post.all();
        for (int i = 0; i < ring.count(); i++) {
            ring.entry(i).asSlice(link).fill(background);
        }
        ring.register().fill(UNWRITTEN_REGISTER);
        byte[] untouched = ring.entries().toArray(JAVA_BYTE);
        int before = ring.counter();
        lane.post(post);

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
        List<byte[]> entries = new ArrayList<>();
        int at = 0;
        for (Request request : requests) {
            int size = Math.ceilDiv(written.get(at + SEGMENTS) * SEGMENT, ring.stride()) * ring.stride();
            entries.add(Arrays.copyOfRange(written.array(), at, at + size));
            takeOut(written, at + QUEUE_NUMBER, number, 0);
            if (request.verb().isForWindow()) {
                takeOut(written, at + WINDOW_KEY, lane.firstWindowKey >>> Byte.SIZE, lane.firstWindowKey);
            }
            if (request.verb() == Verb.BIND) {
                takeOut(written, at + BINDING, number, lane.firstWindowKey);
            }
            at += size;
        }
        assertThat(at).as("the bytes that the requests say they take").isEqualTo(written.capacity());
        doorbells = new ArrayList<>();
        readDoorbell(0, entries);
        readDoorbell(1, entries);
        assertThat(doorbells.stream().anyMatch(doorbell -> doorbell.request() == requests.size() - 1))
                .as("the doorbell is rung with the last request")
                .isTrue();
    }

    /** A half must be untouched, or hold the first word of a request, or all its entries, and nothing more. */
    private void readDoorbell(int half, List<byte[]> entries) {
        byte[] found = ring.register()
                .asSlice((long) half * Ring.HALF_REGISTER, Ring.HALF_REGISTER)
                .toArray(JAVA_BYTE);
        int end = found.length;
        while (end > 0 && found[end - 1] == UNWRITTEN_REGISTER) {
            end--;
        }
        for (int request = 0; request < entries.size() && end > 0; request++) {
            byte[] entry = entries.get(request);
            int bytes = end <= Long.BYTES ? Long.BYTES : Math.min(entry.length, found.length);
            if (end <= bytes && Arrays.equals(found, 0, bytes, entry, 0, bytes)) {
                doorbells.add(new Doorbell(half, request, bytes));
                return;
            }
        }
        assertThat(end).as("bytes in the register that are of no request").isZero();
    }

    /** Checks and clears the upper 24 bits of a word, and makes its last byte relative to {@code origin}. */
    private static void takeOut(ByteBuffer written, int at, int upper, int origin) {
        int word = written.getInt(at);
        assertThat(word >>> Byte.SIZE).as("the number at byte %d", at).isEqualTo(upper);
        written.putInt(at, (word - origin) & 0xff);
    }
}
