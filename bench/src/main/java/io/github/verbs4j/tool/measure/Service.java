package io.github.verbs4j.tool.measure;

/** The kind of queue pair. */
public enum Service {
    RC,
    UC,
    UD,
    XRC,
    RAW_PACKET;

    /** Whether what is lost is sent again. */
    public boolean isReliable() {
        return this == RC || this == XRC;
    }
}
