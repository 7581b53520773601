package io.github.verbs4j.internal.allocator;

/** A request in a pool's line. It is answered once, perhaps under the pool's lock, so neither answer may block. */
public abstract class Waiter<R> {
    final long size;
    boolean answered;

    protected Waiter(long size) {
        this.size = size;
    }

    protected abstract void grant(Span<R> span);

    protected abstract void fail(Throwable cause);
}
