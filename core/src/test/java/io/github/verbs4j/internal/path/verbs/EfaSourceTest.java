package io.github.verbs4j.internal.path.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.bindings.generated.ibv_qp;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The sorting of completions, which no rig delivers out of order. */
class EfaSourceTest {
    private static final int DEPTH = 12;
    private static final int PAIRS = 3;
    private static final long CLOSED_PAIRS = -1;

    /** The ids that wait to be polled. A queue pair's number is the index in its tag. */
    private final List<Long> completed = new ArrayList<>();

    private final EfaSource source = new EfaSource(new Listed(), Completions.PLAIN_WORDS);

    @Test
    void eachQueuesCompletionsComeOnceAndInOrderAcrossResets() {
        Random random = new Random(1);
        List<RequestWriter> writers = List.of(writerOf(0), writerOf(1), writerOf(2));
        int[] tickets = new int[PAIRS];
        for (int round = 0; round < 500; round++) {
            List<Long> posted = new ArrayList<>();
            for (int pair = 0; pair < PAIRS; pair++) {
                for (int left = random.nextInt(DEPTH + 1); left > 0; left--) {
                    posted.add(RequestId.of(tickets[pair]++, RequestId.tag(pair, 1)));
                    Requests one = new Requests(1, Requests.SEND_WORDS, 1) {};
                    one.count = 1;
                    writers.get(pair).post(one, posted.getLast());
                }
            }
            completed.addAll(posted);
            completed.add(CLOSED_PAIRS);
            Collections.shuffle(completed, random);
            boolean reset = round % 7 == 0;
            if (reset) {
                completed.removeLast();
            }
            List<Long> given = pollAll(random);
            for (int pair = 0; pair < PAIRS; pair++) {
                List<Long> own = of(pair, given);
                List<Long> all = of(pair, posted);
                assertThat(own).isEqualTo(reset ? all.subList(0, own.size()) : all);
            }
            if (reset) {
                writers.forEach(RequestWriter::reset);
            }
        }
    }

    private static List<Long> of(int pair, List<Long> ids) {
        return ids.stream().filter(id -> RequestId.index(id) == pair).toList();
    }

    private List<Long> pollAll(Random random) {
        List<Long> given = new ArrayList<>();
        Completions into = new Completions(DEPTH, Completions.PLAIN_WORDS) {};
        do {
            into.filled = 0;
            assertThat(source.poll(into, 1 + random.nextInt(DEPTH))).isZero();
            for (int at = 0; at < into.filled; at += into.stride) {
                given.add(into.words[at + Completions.ID]);
            }
        } while (into.filled > 0);
        return given;
    }

    private RequestWriter writerOf(int pair) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = ibv_qp.allocate(arena);
            ibv_qp.qp_num(struct, pair);
            QueueLimits limits = QueueLimits.ofSends(DEPTH, 1, 0, 4096, true);
            return source.writerFor(new NativeQueue(NativeQueue.Kind.SENDS, struct.address(), limits));
        }
    }

    /** Gives the ids in {@link #completed} one at a time. */
    private final class Listed extends CompletionSource {
        @Override
        public int poll(Completions into, int limit) {
            if (limit == 0 || completed.isEmpty()) {
                return 0;
            }
            long id = completed.removeFirst();
            if (id == CLOSED_PAIRS) {
                return -Errno.EINVAL.value();
            }
            into.words[into.filled + Completions.ID] = id;
            into.words[into.filled + Completions.IMMEDIATE] = Requests.pair(RequestId.index(id), 0);
            into.filled += into.stride;
            return 0;
        }

        @Override
        public int arm(boolean solicitedOnly, int events) {
            return 0;
        }

        @Override
        public int resize(int capacity) {
            return 0;
        }

        @Override
        public RequestWriter writerFor(NativeQueue queue) {
            return new RequestWriter() {
                @Override
                public int post(Requests requests, long firstId) {
                    accepted = requests.count;
                    return 0;
                }

                @Override
                public void close() {}
            };
        }
    }
}
