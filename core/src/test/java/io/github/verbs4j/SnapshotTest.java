package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import org.junit.jupiter.api.Test;

@OnRig
class SnapshotTest extends DeviceFixture {
    @Test
    void hasEachOpenQueueTheRegisteredBytesAndThePortsCounters() throws Exception {
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair().sendDepth(8).receiveDepth(4));
        domain.udQueuePair().create().close();
        MemoryRegion region = blank(4096);
        link.far().receive(1, region, 0, 8);
        link.near().write(1, region, 0, 8, region.remoteBuffer(), 8);
        succeed(link.near().sendCompletions());

        ContextSnapshot snapshot = context.snapshot();
        link.far().receive(2, region, 0, 8);

        assertThat(snapshot.queues())
                .extracting(
                        ContextSnapshot.Queue::owner,
                        ContextSnapshot.Queue::sends,
                        queue -> queue.counters().toString())
                .containsExactly(
                        tuple(link.near(), true, "0 of 8 outstanding, 1 posted, 0 failed"),
                        tuple(link.near(), false, "0 of 4 outstanding, 0 posted, 0 failed"),
                        tuple(link.far(), true, "0 of 8 outstanding, 0 posted, 0 failed"),
                        tuple(link.far(), false, "1 of 4 outstanding, 1 posted, 0 failed"));
        assertThat(snapshot.registeredBytes()).isEqualTo(4096);
        assertThat(snapshot.portCounters().get(1))
                .isNotEmpty()
                .containsOnlyKeys(context.port(1).counters().keySet());
    }
}
