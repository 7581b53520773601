package io.github.verbs4j.testing;

import java.io.IOException;
import java.time.Duration;

/** In the VM: until it is closed, holds back each packet that the host sends to itself, as all of siw's are. */
public final class SlowLoopback implements AutoCloseable {
    public SlowLoopback(Duration delay) throws IOException, InterruptedException {
        Program.shell("tc qdisc add dev lo root netem delay " + delay.toMillis() + "ms");
    }

    /** Packets that are still held back are lost. */
    @Override
    public void close() throws IOException {
        try {
            Program.shell("tc qdisc delete dev lo root");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
