package io.github.verbs4j.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

@OnRig(Rig.MODEL)
class FaultsTest extends StreamFixture {
    @Test
    void keepAliveFindsADeadLinkWhileNothingIsSent() throws Exception {
        Ends ends = connect(Hosts.ROCE, OPTIONS.withKeepAlive(Duration.ofMillis(20)));
        Future<Integer> read = blocked(ends.client().inputStream()::read);
        Thread.sleep(MOMENT);
        assertThat(read).isNotDone();
        Model.setPortActive(false);
        try {
            assertThatThrownBy(() -> result(read))
                    .cause()
                    .isExactlyInstanceOf(SocketException.class)
                    .hasMessageContainingAll("Connection timed out", "RETRY_EXCEEDED");
            assertThatThrownBy(() -> ends.client().outputStream().write(1)).hasMessageContaining("RETRY_EXCEEDED");
        } finally {
            Model.setPortActive(true);
        }
    }

    @Test
    @OnFabric(Fabric.USUAL)
    void connectingFailsAtOnceWhileThePortIsDownAndWorksAsSoonAsItIsUp() throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, OPTIONS);
        Model.setPortActive(false);
        try {
            assertThatThrownBy(() -> RdmaChannel.connect(listener.localAddress(), OPTIONS))
                    .isInstanceOf(NoRouteToHostException.class)
                    .hasMessageContaining("port 1 of mlx5_0 is DOWN");
        } finally {
            Model.setPortActive(true);
        }
        assertCarries(patient(RdmaChannel.connect(listener.localAddress())), patient(listener.accept(PATIENCE)), 10);
    }

    /** There even the route needs an answer from the fabric. */
    @Test
    @OnFabric(Fabric.INFINIBAND)
    void onInfinibandConnectingWaitsWhileThePortIsDown() throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, OPTIONS);
        Model.setPortActive(false);
        Future<RdmaChannel> connecting = blocked(() -> RdmaChannel.connect(listener.localAddress(), OPTIONS));
        Thread.sleep(MOMENT);
        assertThat(connecting).isNotDone();
        Model.setPortActive(true);
        assertCarries(patient(result(connecting)), patient(listener.accept(PATIENCE)), 10);
    }

    @Test
    void aRemovedDeviceEndsEveryWait() throws Exception {
        Ends ends = connect();
        Future<Integer> read = blocked(ends.client().inputStream()::read);
        Model.removeDevice();
        assertThatThrownBy(() -> result(read)).cause().isExactlyInstanceOf(SocketException.class);
    }
}
