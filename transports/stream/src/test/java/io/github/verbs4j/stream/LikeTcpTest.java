package io.github.verbs4j.stream;

import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;

@OnRig(Rig.MODEL)
class LikeTcpTest extends StreamFixture {
    @Test
    void randomCallsHaveTheSameOutcomes() throws Exception {
        ServerSocket tcp = closeLater(new ServerSocket(0, 0, InetAddress.getLoopbackAddress()));
        ServerSocket rdma = closeLater(new RdmaServerSocketFactory().createServerSocket(0));
        new SocketComparison()
                .run(tcp, rdma, () -> new RdmaSocketFactory().createSocket(Hosts.ROCE, rdma.getLocalPort()));
    }
}
