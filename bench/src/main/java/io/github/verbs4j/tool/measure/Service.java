package io.github.verbs4j.tool.measure;

/** The kind of queue pair. */
public enum Service {
    RC,
    UC,
    UD,
    XRC,
    SRD,
    RAW_PACKET;

    /** Whether what is lost is sent again. */
    public boolean isReliable() {
        return keepsOrder() || this == SRD;
    }

    /** Whether every message arrives, and in the order of posting. */
    public boolean keepsOrder() {
        return this == RC || this == XRC;
    }
}
