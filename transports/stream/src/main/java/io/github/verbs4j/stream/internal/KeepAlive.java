package io.github.verbs4j.stream.internal;

import io.github.verbs4j.internal.support.Background;
import java.time.Duration;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Probes a stream's peer at intervals, until the stream closes or fails. It uses the stream's lock. */
final class KeepAlive {
    private final Protocol protocol;
    private Duration period = Duration.ZERO;
    private @Nullable Future<?> timer;

    KeepAlive(Protocol protocol) {
        this.protocol = protocol;
    }

    /** Zero is never. */
    void setPeriod(Duration wanted) {
        synchronized (protocol) {
            if (!wanted.equals(period)) {
                schedule(wanted);
                period = wanted;
            }
        }
    }

    private void schedule(Duration delay) {
        if (timer != null) {
            timer.cancel(false);
        }
        timer = delay.isZero() || protocol.end.closing ? null : Background.after(delay, this::probe);
    }

    private void probe() {
        synchronized (protocol) {
            if (!protocol.end.closing && !protocol.isOver()) {
                schedule(period);
                protocol.probe();
            }
        }
    }
}
