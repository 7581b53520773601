package io.github.verbs4j.tool.pcap;

import java.io.IOException;

/** How a file sets its packets apart. */
sealed interface Format permits Pcap, Pcapng {
    /** Reads the next packet into {@code frame}. Returns false at the end of the file. */
    boolean next(CapturedFrame frame) throws IOException;
}
