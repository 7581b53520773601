package io.github.verbs4j.internal.waiting;

import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectableChannel;
import java.nio.channels.spi.AbstractSelector;
import java.util.Set;

/**
 * Lets an interrupt end a native sleep. The JDK has one public way to hear of an interrupt, which it offers to
 * selectors. So this is a selector in name, and selects nothing.
 */
final class InterruptHook extends AbstractSelector {
    private final Runnable wake;

    /** {@code wake} runs on the interrupting thread. */
    @SuppressWarnings("NullAway") // It has no provider.
    InterruptHook(Runnable wake) {
        super(null);
        this.wake = wake;
    }

    /** Until {@link #uninstall}, an interrupt of this thread runs the hook. */
    void install() {
        begin();
    }

    void uninstall() {
        end();
    }

    @Override
    public Selector wakeup() {
        wake.run();
        return this;
    }

    @Override
    protected void implCloseSelector() {}

    @Override
    protected SelectionKey register(AbstractSelectableChannel channel, int operations, Object attachment) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Set<SelectionKey> keys() {
        return Set.of();
    }

    @Override
    public Set<SelectionKey> selectedKeys() {
        return Set.of();
    }

    @Override
    public int selectNow() {
        return 0;
    }

    @Override
    public int select(long timeout) {
        return 0;
    }

    @Override
    public int select() {
        return 0;
    }
}
