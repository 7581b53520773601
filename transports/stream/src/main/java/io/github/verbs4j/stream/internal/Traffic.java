package io.github.verbs4j.stream.internal;

/** What one stream, or several, have carried, and how often a writer has run out of room. */
public record Traffic(long sent, long received, long stalls) {
    static final Traffic NONE = new Traffic(0, 0, 0);

    Traffic plus(Traffic other) {
        return new Traffic(sent + other.sent, received + other.received, stalls + other.stalls);
    }
}
