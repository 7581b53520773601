package io.github.verbs4j.overhead;

import static io.github.verbs4j.overhead.Baseline.BARE_CALLS;
import static io.github.verbs4j.overhead.Baseline.EPOLL;
import static io.github.verbs4j.overhead.Baseline.JDK;
import static io.github.verbs4j.overhead.Baseline.LIBEFA;
import static io.github.verbs4j.overhead.Baseline.LIBIBVERBS;
import static io.github.verbs4j.overhead.Baseline.LIBRDMACM;
import static io.github.verbs4j.overhead.Baseline.NIO;
import static io.github.verbs4j.overhead.Baseline.RINGS;
import static io.github.verbs4j.overhead.Baseline.THREAD_DOMAIN;
import static io.github.verbs4j.overhead.Baseline.UCX;

import java.util.List;
import java.util.Locale;

/** A piece of work, and the baselines that do it. They and all its cases are timed by turns. */
enum Task {
    WRITE_1(Kind.QUEUES, LIBIBVERBS, THREAD_DOMAIN, RINGS, UCX, BARE_CALLS),
    WRITE_16(Kind.QUEUES, LIBIBVERBS, THREAD_DOMAIN, RINGS, UCX, BARE_CALLS),
    SEND_16(Kind.QUEUES, LIBIBVERBS, THREAD_DOMAIN, RINGS),
    SRD_SEND_16(Kind.QUEUES, LIBEFA),
    RECEIVE_16(Kind.QUEUES, LIBIBVERBS, THREAD_DOMAIN, RINGS, BARE_CALLS),
    RSS_16(Kind.QUEUES, LIBIBVERBS, THREAD_DOMAIN, RINGS),
    UDP_16(Kind.QUEUES, LIBIBVERBS, THREAD_DOMAIN, RINGS),
    WRITE_1_PAIRS(Kind.QUEUES, LIBIBVERBS, THREAD_DOMAIN, RINGS),
    WRITE_1_REGIONS(Kind.QUEUES, LIBIBVERBS),
    WAKE_1(Kind.STEPPED, LIBIBVERBS),
    STREAM_64(Kind.STEPPED, LIBRDMACM),
    STREAM_64K(Kind.STEPPED, LIBRDMACM),
    FETCH_4K(Kind.CONCURRENT, LIBRDMACM),
    FETCH_1M(Kind.CONCURRENT, LIBRDMACM),
    NETTY_BUSY(Kind.SOCKETS, NIO, EPOLL),
    NETTY_BULK(Kind.SOCKETS, NIO, EPOLL),
    NETTY_PACED(Kind.SOCKETS, NIO, EPOLL),
    NIO_BUSY(Kind.SOCKETS, JDK),
    NIO_FALLBACK(Kind.SOCKETS, JDK);

    /** What the model does for a task, and so how the task is timed. */
    enum Kind {
        /** It completes the task's own queues between cycles. */
        QUEUES(80, 2),
        /** It carries out all that the process has posted, between cycles. */
        STEPPED(40, 3),
        /** It runs on its own thread, and its copying is part of the time. */
        CONCURRENT(60, 10),
        /** It does either of the last two. The figure is not elapsed time, but the CPU time of the JVM's threads. */
        SOCKETS(25, 40);

        /** In each round. */
        final int turns;

        final int turnMillis;

        Kind(int turns, int turnMillis) {
            this.turns = turns;
            this.turnMillis = turnMillis;
        }
    }

    final Kind kind;

    @SuppressWarnings("ImmutableEnumChecker") // List.of makes an immutable list.
    final List<Baseline> baselines;

    Task(Kind kind, Baseline... baselines) {
        this.kind = kind;
        this.baselines = List.of(baselines);
    }

    /**
     * At its own pace, a paced echo would take a quarter of a minute to have C2 compile what runs once in a round trip.
     */
    double compileThresholdScaling() {
        return this == NETTY_PACED ? 0.05 : 1;
    }

    boolean isOnEfa() {
        return this == SRD_SEND_16;
    }

    /** Its name in the C programs. */
    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
