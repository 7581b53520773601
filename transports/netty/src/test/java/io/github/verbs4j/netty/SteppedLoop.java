package io.github.verbs4j.netty;

import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.SiteSweep;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ManualIoEventLoop;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.MockTicker;
import io.netty.util.concurrent.Ticker;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** An event loop that the test's thread runs, and whose clock moves only when told to. */
final class SteppedLoop implements AutoCloseable {
    private static final long PAUSE_NANOS = 50_000;

    final MockTicker clock = Ticker.newMockTicker();
    final ManualIoEventLoop loop;

    SteppedLoop(IoHandlerFactory transport) {
        loop = new ManualIoEventLoop(null, Thread.currentThread(), transport, clock);
    }

    /** Runs at least once. Returns false if the condition did not come true in time. */
    boolean runUntil(BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        do {
            int work = loop.run(PAUSE_NANOS);
            if (condition.getAsBoolean()) {
                return true;
            }
            if (work == 0) {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        } while (System.nanoTime() - deadline < 0);
        return false;
    }

    <F extends Future<?>> F await(F future) {
        assertThat(runUntil(future::isDone)).as("%s is done", future).isTrue();
        return future;
    }

    @Override
    public void close() {
        Future<?> terminated = SiteSweep.spared(() -> loop.shutdownGracefully(0, 0, TimeUnit.SECONDS));
        assertThat(runUntil(() -> {
                    clock.advance(1, TimeUnit.SECONDS);
                    return terminated.isDone();
                }))
                .as("the event loop terminates")
                .isTrue();
    }
}
