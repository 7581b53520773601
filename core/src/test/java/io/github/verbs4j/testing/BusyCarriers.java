package io.github.verbs4j.testing;

import java.util.concurrent.CountDownLatch;

/** Keeps every carrier of virtual threads busy until it is closed, so that no other virtual thread runs. */
public final class BusyCarriers implements AutoCloseable {
    private volatile boolean closed;

    public BusyCarriers() throws InterruptedException {
        int carriers = Runtime.getRuntime().availableProcessors();
        CountDownLatch running = new CountDownLatch(carriers);
        for (int i = 0; i < carriers; i++) {
            Thread.startVirtualThread(() -> {
                running.countDown();
                while (!closed) {
                    Thread.onSpinWait();
                }
            });
        }
        running.await();
    }

    @Override
    public void close() {
        closed = true;
    }
}
