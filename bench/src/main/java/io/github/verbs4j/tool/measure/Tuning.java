package io.github.verbs4j.tool.measure;

import java.util.OptionalInt;

/**
 * How one end drives its queues. The other end may differ.
 *
 * @param postList how many requests go in one post
 * @param receivePostList the same for receives
 * @param signalPeriod how many requests there are for each completion
 * @param inline the largest message to send inline; nothing for perftest's default, where the device takes it
 * @param keepSamples whether each message's time is kept: to list the latencies, or to find the peak bandwidth
 */
public record Tuning(
        int sendDepth,
        int receiveDepth,
        int postList,
        int receivePostList,
        int signalPeriod,
        OptionalInt inline,
        int readDepth,
        boolean events,
        boolean sharedReceives,
        boolean keepSamples,
        Pace pace) {
    /** Posts each request alone and signalled, and polls. */
    public static Tuning plain(int depth, int readDepth) {
        return new Tuning(depth, depth, 1, 1, 1, OptionalInt.of(0), readDepth, false, false, false, Pace.NONE);
    }

    /** With a receive for each of so many messages, none is lost where nothing would resend it. */
    Tuning forWarmUp(int messages) {
        // Any pace takes the loop through the same code, and a brisk one gets it compiled.
        Pace brisk = pace.equals(Pace.NONE) ? pace : new Pace(0, 1, pace.burst());
        return new Tuning(
                sendDepth,
                messages + receivePostList + postList,
                postList,
                receivePostList,
                signalPeriod,
                inline,
                readDepth,
                events,
                sharedReceives,
                keepSamples,
                brisk);
    }
}
