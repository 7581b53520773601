package io.github.verbs4j.internal;

import java.time.Duration;

/** InfiniBand's codes for durations. */
public final class Timers {
    /** The code for waiting without end. */
    public static final int NO_ACK_TIMEOUT = 0;

    private static final long ACK_UNIT_NANOS = 4096;
    private static final int MAX_CODE = 31;

    private Timers() {}

    /** The least n, of 4.096 µs × 2^n, that is no shorter. It is never {@link #NO_ACK_TIMEOUT}. */
    public static int ackTimeout(Duration timeout) {
        long nanos = nanos("An ack timeout", timeout, ACK_UNIT_NANOS << MAX_CODE);
        int code = 1;
        while (ACK_UNIT_NANOS << code < nanos) {
            code++;
        }
        return code;
    }

    /** The code of the shortest RNR delay that is no shorter. Code 0 is the longest, not none. */
    public static int rnrDelay(Duration delay) {
        long nanos = nanos("An RNR delay", delay, rnrNanos(MAX_CODE + 1));
        int code = 1;
        while (rnrNanos(code) < nanos) {
            code++;
        }
        return code & MAX_CODE;
    }

    /** 10 µs times 1, 2, 3, 4, 6, 8, 12, 16 and so on. */
    private static long rnrNanos(int code) {
        return code == 1 ? 10_000 : (code % 2 == 0 ? 10_000L : 15_000L) << (code / 2);
    }

    private static long nanos(String name, Duration duration, long most) {
        if (duration.isNegative() || duration.compareTo(Duration.ofNanos(most)) > 0) {
            throw new IllegalArgumentException(
                    name + " must be from 0 to " + Duration.ofNanos(most) + ", not " + duration);
        }
        return duration.toNanos();
    }
}
