package io.github.verbs4j.internal.provider.efa;

import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.support.Background;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** For an adapter that raises no completion events: arming starts a short timer, after which waiters look again. */
final class TimedSource extends LayeredSource {
    private static final Executor SOON =
            CompletableFuture.delayedExecutor(1, TimeUnit.MILLISECONDS, Background.CALLBACKS);

    private volatile Runnable event = () -> {};
    private volatile boolean armed;

    TimedSource(CompletionSource provider) {
        super(provider);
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
}
