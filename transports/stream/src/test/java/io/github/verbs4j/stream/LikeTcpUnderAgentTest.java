package io.github.verbs4j.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Agent;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("agent")
class LikeTcpUnderAgentTest {
    @Test
    void randomCallsOnTheJdksSocketHaveTheSameOutcomes() throws Exception {
        long before = Agent.count("RdmaConnections");
        try (ServerSocket tcp = new ServerSocket(0, 0, Agent.TCP_HOST);
                ServerSocket rdma = new ServerSocket(0, 0, Agent.RDMA_HOST)) {
            new SocketComparison().run(tcp, rdma, () -> new Socket(Agent.RDMA_HOST, rdma.getLocalPort()));
        }
        assertThat(Agent.count("RdmaConnections") - before).isEqualTo(2L * SocketComparison.PROGRAMS);
    }
}
