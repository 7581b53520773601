package io.github.verbs4j.direct;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Completion;
import io.github.verbs4j.CompletionQueueBuilder;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.direct.Lane.Shape;
import io.github.verbs4j.direct.Request.Verb;
import io.github.verbs4j.testing.Model;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;

/**
 * Gives libmlx5 and the direct path the same requests, and compares the rings and the doorbells byte for byte.
 *
 * <p>libmlx5 leaves padding and reserved bytes as they were. So it gets each request twice, on rings that are filled
 * with different bytes: where those two agree it has written, and there the others must have written the same.
 */
final class RingOracle {
    static final int COUNTER_RANGE = 1 << 16;
    static final int MOST_INLINE = 400;

    final RandomRequests requests;

    /** The sizes of all that libmlx5 has written to a register. */
    final Set<Integer> doorbellSizes = new TreeSet<>();

    private final Random random;
    private final Shape shape;
    private final boolean sends;
    private final boolean onWorkers;

    /** libmlx5's two, and then those that are held to them. */
    private final List<RingWatch> watches = new ArrayList<>();

    private RingOracle(ProtectionDomain domain, Random random, Shape shape, boolean sends, boolean onWorkers) {
        Model.setPaused(true);
        this.random = random;
        this.shape = shape;
        this.sends = sends;
        this.onWorkers = onWorkers;
        requests = new RandomRequests(random, shape);
        Lane.Targets targets = Lane.Targets.in(domain);
        watch(DataPath.VERBS, false, targets);
        watch(DataPath.VERBS, false, targets);
        watch(DataPath.DIRECT, onWorkers, targets);
        if (onWorkers) {
            watch(DataPath.VERBS, true, targets);
        }
    }

    static RingOracle of(ProtectionDomain domain, Random random, Shape shape, boolean sends) {
        return new RingOracle(domain, random, shape, sends, false);
    }

    /** Holds the prepared requests of a worker on each path to libmlx5's batches. */
    static RingOracle ofWorkers(ProtectionDomain domain, Random random, Shape shape) {
        return new RingOracle(domain, random, shape, true, true);
    }

    private void watch(DataPath path, boolean onWorker, Lane.Targets targets) {
        CompletionQueueBuilder builder = targets.regions().getFirst().context().completionQueue(2 * shape.depth());
        watches.add(new RingWatch(new Lane(shape, builder.dataPath(path), onWorker, targets), sends));
    }

    /** Returns how many entries they took. */
    private int compare(Post post) {
        RingWatch reference = watches.getFirst();
        int before = reference.counter();
        byte[] onZeros = reference.post(post, (byte) 0);
        byte[] onOnes = watches.get(1).post(post, (byte) -1);
        for (RingWatch watch : watches.subList(2, watches.size())) {
            byte[] found = watch.post(post, (byte) random.nextInt());
            byte[] expected = onZeros.clone();
            for (int i = 0; i < Math.min(expected.length, found.length); i++) {
                expected[i] = onZeros[i] == onOnes[i] ? onZeros[i] : found[i];
            }
            if (!Arrays.equals(found, expected)) {
                assertThat(dump(found)).as("at entry %d, for %s", before, post).isEqualTo(dump(expected));
            }
            assertThat(watch.counter()).as("the doorbell record").isEqualTo(reference.counter());
            compareDoorbells(watch, post);
        }
        reference.doorbells().forEach(doorbell -> doorbellSizes.add(doorbell.bytes()));
        complete(post.all().size());
        return (reference.counter() - before) & (COUNTER_RANGE - 1);
    }

    private void compareDoorbells(RingWatch watch, Post post) {
        if (shape.ownRegister()) {
            assertThat(watch.doorbells())
                    .as("the register, for %s", post)
                    .isEqualTo(watches.getFirst().doorbells());
        } else if (sends && watch.lane().completions.dataPath() == DataPath.DIRECT) {
            assertThat(watch.doorbells())
                    .as("a shared register")
                    .isEqualTo(List.of(new RingWatch.Doorbell(0, post.all().size() - 1, Long.BYTES)));
        }
    }

    static String dump(byte[] bytes) {
        return HexFormat.of().formatHex(bytes).replaceAll(".{8}", "$0 ").replaceAll(".{36}", "\n$0");
    }

    private void complete(int count) {
        for (RingWatch watch : watches) {
            Lane lane = watch.lane();
            int number = Lane.numberOf(lane.served.getFirst());
            if (sends) {
                Model.completeSends(number);
            } else {
                Model.completeReceives(number, count, 1);
            }
            while (lane.poll(Completion::requireSuccess, count) > 0) {
                Thread.onSpinWait();
            }
        }
    }

    /** Returns how many posts went across the ring's end. */
    int compareRandomPosts(int entries) {
        int crossings = 0;
        for (int posted = 0; posted < entries; ) {
            int room = watches.getFirst().lane().room(sends);
            int toEnd = watches.getFirst().entriesToEnd();
            int taken = compare(
                    onWorkers
                            ? requests.mixedSends(room)
                            : Post.plain(sends ? requests.sends(room) : requests.receives(room)));
            crossings += taken > toEnd ? 1 : 0;
            posted += taken;
        }
        return crossings;
    }

    /** Compares a lone inline request of every length, with the ring's end after each of its entries in turn. */
    void compareInlineLengths(Verb verb) {
        int shortest = shape.kind().shortestSend();
        boolean prepared = onWorkers && shape.kind() != QueueKind.UD;
        List<Request> oneEntry = List.of(requests.single(Verb.SEND, shortest, SendFlags.NONE));
        for (int length = shortest; length <= shape.inline(); length++) {
            for (int toEnd = 1, taken = 1; toEnd <= taken; toEnd++) {
                while (watches.getFirst().entriesToEnd() != toEnd) {
                    watches.forEach(watch -> watch.lane().post(oneEntry));
                    complete(1);
                }
                List<Request> lone = List.of(requests.single(verb, length, SendFlags.INLINE));
                taken = compare(prepared ? Post.prepared(lone) : Post.plain(lone));
            }
        }
    }

    /** Resets the queues, and makes them ready again. */
    void restart() {
        watches.forEach(watch -> watch.lane().restart());
        requests.forgetWindow();
    }

    void close() {
        watches.forEach(watch -> watch.lane().completions.close());
        watches.getFirst().lane().regions.forEach(MemoryRegion::close);
    }
}
