package io.github.verbs4j.tool.measure;

/** The kind of queue pair. */
public enum Service {
    RC,
    UC,
    UD
}
