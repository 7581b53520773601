package io.github.verbs4j.internal.provider.efa;

import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.RequestWriter;
import io.github.verbs4j.internal.support.Background;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** For an adapter that raises no completion events: arming starts a short timer, after which waiters look again. */
final class TimedSource extends CompletionSource {
    private static final Executor SOON =
            CompletableFuture.delayedExecutor(1, TimeUnit.MILLISECONDS, Background.CALLBACKS);

    private final CompletionSource provider;
    private volatile Runnable event = () -> {};
    private volatile boolean armed;

    TimedSource(CompletionSource provider) {
        this.provider = provider;
    }

    @Override
    public void onEvent(Runnable wakeWaiters) {
        event = wakeWaiters;
    }

    @Override
    public int arm(boolean solicitedOnly, int events) {
        if (!armed) {
            armed = true;
            try {
                SOON.execute(this::fire);
            } catch (RuntimeException | Error notStarted) {
                armed = false;
                throw notStarted;
            }
        }
        return 0;
    }

    private void fire() {
        armed = false;
        Background.persist(event);
    }

    @Override
    public int poll(Completions into, int limit) {
        return provider.poll(into, limit);
    }

    @Override
    public int resize(int capacity) {
        return provider.resize(capacity);
    }

    @Override
    public boolean hasStaleEntriesFor(NativeQueue queue) {
        return provider.hasStaleEntriesFor(queue);
    }

    @Override
    public RequestWriter writerFor(NativeQueue queue) {
        return provider.writerFor(queue);
    }
}
