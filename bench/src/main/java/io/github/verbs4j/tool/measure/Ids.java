package io.github.verbs4j.tool.measure;

/** A request's id holds its queue pair's index and a number. A receive's is negative. */
final class Ids {
    private static final int LANE_BITS = 16;

    private Ids() {}

    static long ofSend(int lane, long message) {
        return (message << LANE_BITS) | lane;
    }

    static long ofReceive(int lane, int place) {
        return Long.MIN_VALUE | ofSend(lane, place);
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
