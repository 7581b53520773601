package io.github.verbs4j.tool.perftest;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.QueuePairAttribute;
import io.github.verbs4j.QueuePairAttributes;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** Flags whose effect shows only in what the device was told. */
@OnRig(Rig.MODEL)
class DeviceFlagsTest extends DeviceFixture {
    @Test
    void pathFlagsReachTheQueuePair() {
        PathOptions flags = CommandLine.populateCommand(
                new PathOptions(), "--tclass=104", "--flow_label=7,9", "--retry_count=3", "-u0");
        RcQueuePair pair = domain.rcQueuePair().create();
        pair.connect(pair.localAddress(), flags.connection(3));
        QueuePairAttributes told = pair.query();
        assertThat(told.path().orElseThrow().trafficClass()).isEqualTo(104);
        assertThat(told.path().orElseThrow().flowLabel()).isEqualTo(9);
        assertThat(told.get(QueuePairAttribute.RETRY_COUNT)).hasValue(3);
        assertThat(told.get(QueuePairAttribute.ACK_TIMEOUT)).hasValue(0);
    }

    @Test
    void odpLeavesTheBuffersUnpinned() {
        PlacementOptions flags = CommandLine.populateCommand(new PlacementOptions(), "--odp");
        MemoryRegion region = flags.on(context).backing().register(domain, 4096, Access.REMOTE_WRITE);
        assertThat(region.access()).contains(Access.ON_DEMAND, Access.REMOTE_WRITE);
    }
}
