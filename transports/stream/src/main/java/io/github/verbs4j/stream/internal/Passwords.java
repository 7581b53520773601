package io.github.verbs4j.stream.internal;

/**
 * Two secrets that the ends of a stream have agreed on beforehand, by which each knows the other.
 *
 * @param request what the connecting end says
 * @param reply what the accepting end must answer
 */
public record Passwords(long request, long reply) {
    static final Passwords NONE = new Passwords(0, 0);
}
