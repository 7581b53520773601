package io.github.verbs4j.cm;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.RcBatch;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SendFlags;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SlowLoopback;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** siw can lend memory to TCP, which copies it only as the packets arrive. Here they arrive late. */
@OnRig(value = Rig.VM, mainVmOnly = true)
class SoftIwarpTest extends CmFixture {
    private static final int SIZE = 8192;
    private static final Duration DELAY = Duration.ofMillis(300);

    private RcQueuePair near;
    private RcQueuePair far;
    private MemoryRegion local;
    private MemoryRegion remote;

    @BeforeEach
    void connectOverIwarp() throws Exception {
        Ends ends = connect(Hosts.IWARP);
        near = ends.client().queuePair();
        far = ends.server().queuePair();
        local = near.domain().allocate(SIZE, Access.REMOTE_WRITE);
        remote = far.domain().allocate(2 * SIZE, Access.REMOTE_WRITE, Access.REMOTE_READ);
    }

    @Test
    void memoryOfUnsignalledRequestsCanBeReusedOnceALaterOneCompletes() throws Exception {
        byte[] data = random(SIZE, 1);
        local.buffer(0, SIZE).put(data);
        far.receive(1, remote, SIZE, SIZE);
        try (SlowLoopback _ = new SlowLoopback(DELAY)) {
            near.write(1, local, 0, SIZE, remote.remoteBuffer(), 0, SendFlags.UNSIGNALLED);
            near.send(2, local, 0, SIZE, SendFlags.UNSIGNALLED);
            near.write(3, local, 0, 0, remote.remoteBuffer(), 0);
            assertThat(succeed(near.sendCompletions()).id()).isEqualTo(3);
            local.segment().fill((byte) 0);
            succeed(far.receiveCompletions());
        }
        assertThat(bytes(remote, 0, SIZE)).as("what was written").isEqualTo(data);
        assertThat(bytes(remote, SIZE, SIZE)).as("what was sent").isEqualTo(data);
    }

    /** Only the time shows it: the fenced read must make its round trip after the first has made its own. */
    @Test
    void fencedReadStartsOnlyWhenTheReadBeforeItHasCompleted() throws Exception {
        remote.buffer(0, SIZE).put(random(SIZE, 1));
        RcBatch reads = near.newBatch(2)
                .read(1, local, 0, SIZE - 1, remote.remoteBuffer(), 0, SendFlags.UNSIGNALLED)
                .read(2, local, SIZE - 1, 1, remote.remoteBuffer(), SIZE - 1, SendFlags.FENCE);
        try (SlowLoopback _ = new SlowLoopback(DELAY)) {
            long start = System.nanoTime();
            reads.post();
            assertThat(succeed(near.sendCompletions()).id()).isEqualTo(2);
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(DELAY.multipliedBy(4));
        }
        assertThat(bytes(local)).isEqualTo(random(SIZE, 1));
    }
}
