package io.github.verbs4j.overhead;

import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;

/**
 * A steady stream of messages. A queue is kept full, the model completes all of it outside the timed part, and the
 * timed part polls and posts by turns until it is full again. So the model has no share in the time.
 */
interface Workload {
    int MESSAGES = 1024;
    int SIZE = 64;
    int BATCH = 16;

    /** Has the model complete what is outstanding. Not timed. */
    void complete();

    /** One cycle, which is timed. */
    void run();

    /** How many messages, round trips or blocks the last cycle finished. */
    default int messages() {
        return MESSAGES;
    }

    /** One word for how it does the work, if it is one of several baselines. */
    default String variant() {
        return "";
    }

    /** For a workload whose cycles are too slow to get its code compiled: runs that code many times. */
    default void warmUp() {}

    /** For a workload with threads of its own: keeps them idle until the next cycle, while others are timed. */
    default void pause() {}

    /** A queue pair that is connected to itself. */
    static RcQueuePair looped(QueuePairBuilder<RcQueuePair> builder) {
        RcQueuePair pair = builder.create();
        pair.connect(pair.localAddress());
        return pair;
    }

    static void expectRoom(boolean added) {
        if (!added) {
            throw new IllegalStateException("A send queue is full");
        }
    }

    static void expect(int count, int handled) {
        if (handled != count) {
            throw new IllegalStateException("A poll gave " + handled + " completions, not " + count);
        }
    }
}
