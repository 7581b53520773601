package io.github.verbs4j.stream;

import io.github.verbs4j.internal.support.Background;
import java.lang.ref.Cleaner;

/** Closes what a program has dropped without closing it, as the JDK does for its sockets. */
final class Unreachable {
    private static final Cleaner CLEANER =
            Cleaner.create(Thread.ofPlatform().name("verbs4j-cleaner").daemon().factory());

    private Unreachable() {}

    /** {@code close} must not refer to {@code owner}, and must do nothing if that was closed. */
    static void closeAfter(Object owner, Runnable close) {
        Cleaner.Cleanable _ = CLEANER.register(owner, () -> Background.persist(close));
    }
}
