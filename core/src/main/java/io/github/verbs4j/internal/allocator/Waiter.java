package io.github.verbs4j.internal.allocator;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A request in a pool's line. It is answered under the pool's lock, so neither answer may block. An answer that an
 * {@link Error} cuts short is given again.
 */
public final class Waiter<R> {
    static final long NEVER = Long.MAX_VALUE;

    final Claim<R> claim;
    final Runnable grant;
    final Consumer<Throwable> fail;

    /** The pool's tick at which it was first in line and could not be served. */
    long firstSince = NEVER;

    @Nullable
    Waiter<R> nextAbandoned;

    public Waiter(Claim<R> claim, Runnable grant, Consumer<Throwable> fail) {
        this.claim = claim;
        this.grant = grant;
        this.fail = fail;
    }
}
