package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import org.junit.jupiter.api.Test;

class AllocationTest extends DeviceFixture {
    private static final int DEPTH = 64;

    private final CompletionHandler handler = this::count;
    private Link<RcQueuePair> link;
    private MemoryRegion region;
    private RemoteBuffer remote;
    private RcBatch sends;
    private ReceiveBatch receives;
    private long completed;

    private void count(Completion done) {
        completed += done.requireSuccess().id()
                + (done.status() == CompletionStatus.SUCCESS && done.queue() != null ? 0 : 1);
    }

    /** Each round posts 64 requests: singly and in batches, sends and receives. */
    private void run(int rounds) {
        for (int round = 0; round < rounds; round++) {
            long goal = completed + 3 + 30;
            link.far().receive(1, region, 0, 64);
            for (int i = 0; i < 29; i++) {
                receives.receive(1, region, 0, 64);
                sends.send(1, region, 0, 32, SendFlags.UNSIGNALLED.with(SendFlags.INLINE));
            }
            receives.post();
            sends.write(1, region, 0, 64, remote, 64, SendFlags.UNSIGNALLED)
                    .read(1, region, 0, 8, remote, 0)
                    .post();
            link.near().write(1, region, 0, 64, remote, 64);
            link.near().send(1, region, 0, 64);
            while (completed < goal) {
                link.near().sendCompletions().poll(handler, 16);
                link.far().receiveCompletions().poll(handler, 16);
            }
        }
    }

    @Test
    @OnRig(mainVmOnly = true)
    void millionPostsAndPollsAllocateNothing() {
        link = Link.of(domain.rcQueuePair().sendDepth(DEPTH).receiveDepth(DEPTH));
        region = blank(128);
        remote = region.remoteBuffer();
        sends = link.near().newBatch(31);
        receives = link.far().newReceiveBatch(29);
        int rounds = Rig.current() == Rig.VM ? 500 : 16_000;
        Runnable work = () -> run(rounds);
        work.run();

        // The JVM itself allocates a little as it swaps compiled code in, so that may take a few tries to settle.
        long allocated = allocatedBy(work);
        for (int tries = 0; tries < 3 && allocated > 0; tries++) {
            allocated = allocatedBy(work);
        }
        assertThat(allocated).isZero();
    }
}
