package io.github.verbs4j.tool.measure;

import java.util.OptionalInt;

/**
 * How one end drives its queues. The other end may differ.
 *
 * @param postList how many requests go in one post
 * @param signalPeriod how many requests there are for each completion
 * @param inline the largest message to send inline; nothing for perftest's default, where the device takes it
 * @param keepSamples whether every latency is kept, besides the histogram
 */
public record Tuning(
        int sendDepth,
        int receiveDepth,
        int postList,
        int signalPeriod,
        OptionalInt inline,
        int readDepth,
        boolean events,
        boolean sharedReceives,
        boolean keepSamples) {}
