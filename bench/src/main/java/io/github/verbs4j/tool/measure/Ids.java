package io.github.verbs4j.tool.measure;

/** A request's id holds its queue pair's index and a number. The top two bits mark a receive and a credit. */
final class Ids {
    private static final int LANE_BITS = 16;
    private static final long CREDIT = 1L << 62;

    private Ids() {}

    static long ofSend(int lane, long message) {
        return (message << LANE_BITS) | lane;
    }

    static long ofReceive(int lane, int place) {
        return Long.MIN_VALUE | ofSend(lane, place);
    }

    static long ofCredit(int lane) {
        return CREDIT | lane;
    }

    static boolean isCredit(long id) {
        return id >= CREDIT;
    }

    static boolean isReceive(long id) {
        return id < 0;
    }

    static int lane(long id) {
        return (int) id & ((1 << LANE_BITS) - 1);
    }

    static long number(long id) {
        return (id & Long.MAX_VALUE) >>> LANE_BITS;
    }
}
