package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import org.junit.jupiter.api.Test;

@OnRig(Rig.MODEL)
@OnFabric(Fabric.EFA)
class EfaSocketsTest {
    @Test
    void streamsAndNettySayThatTheyNeedRc() {
        assertThat(Rdma.isAvailable()).isFalse();
        assertThat(Rdma.unavailabilityCause()).hasMessageContaining("no RC queue pairs");
        assertThatIOException()
                .isThrownBy(() -> RdmaChannel.connect(Hosts.at(Hosts.ROCE, 9)))
                .withMessageContaining("no RC queue pairs");
    }
}
