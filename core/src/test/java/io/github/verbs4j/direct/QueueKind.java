package io.github.verbs4j.direct;

import io.github.verbs4j.direct.Request.Verb;
import java.util.EnumSet;
import java.util.List;

/** Each kind of queue that the direct path serves. */
enum QueueKind {
    RC,
    UC,
    UD,
    RAW_PACKET,
    SHARED_RECEIVES,
    WORK_QUEUE;

    /** What its send queue takes, windows apart. */
    List<Verb> sends() {
        return switch (this) {
            case RC -> List.copyOf(EnumSet.range(Verb.SEND, Verb.COMPARE_AND_SWAP));
            case UC -> List.of(Verb.SEND, Verb.SEND_IMMEDIATE, Verb.WRITE, Verb.WRITE_IMMEDIATE);
            case UD -> List.of(Verb.SEND, Verb.SEND_IMMEDIATE);
            case RAW_PACKET -> List.of(Verb.SEND);
            case SHARED_RECEIVES, WORK_QUEUE -> List.of();
        };
    }

    /** The fewest bytes in a send's first range. */
    int shortestSend() {
        return this == RAW_PACKET ? 18 : 0;
    }

    boolean receivesFrames() {
        return this == RAW_PACKET || this == WORK_QUEUE;
    }
}
