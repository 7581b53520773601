package io.github.verbs4j.tool.measure;

import java.util.List;

/**
 * What a raw Ethernet test sends: a frame for each flow, in turn.
 *
 * @param headers the start of each frame, whose other bytes are 0
 * @param run how often each is sent before the next
 */
public record Frames(List<byte[]> headers, int run) {
    public static final int SHORTEST = 64;

    /** The largest that perftest sends. */
    public static final int LONGEST = 9600;
}
