package io.github.verbs4j.proofs;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The writers have no agent, so the nodes' data can reach a server by RDMA only on the quorum's own sockets. */
@Tag("thorough")
class ZooKeeperTest extends ProgramFixture {
    private static final int BYTES = 4 * MIB;
    private static final Duration ELECTION_LIMIT = Duration.ofMinutes(3);

    private record Server(Program program, int clientPort) {}

    /** What the readers, which have the agent, sent and received by RDMA. That is not the quorum's traffic. */
    private long sentByReaders;

    private long receivedByReaders;

    @Test
    void aQuorumReplicatesByRdmaBeforeAndAfterItLosesItsLeader() throws Exception {
        List<Server> servers = startQuorum();
        Server leader = awaitLeader(servers);
        Path first = randomFile("first", BYTES);
        write(leader, first);
        read(leader, first);
        long readFromLeader = receivedByReaders;
        servers.remove(leader);
        for (Server follower : servers) {
            read(follower, first);
        }
        Report ofLeader = Report.ofStopped(leader.program());

        Server successor = awaitLeader(servers);
        Path second = randomFile("second", BYTES);
        write(successor, second);
        servers.remove(successor);
        read(successor, first, second);
        read(servers.getFirst(), first, second);
        Report ofFollower = Report.ofStopped(servers.getFirst().program());
        Report ofSuccessor = Report.ofStopped(successor.program());

        assertThat(ofLeader.sent() - readFromLeader).as("to two followers").isGreaterThan(2 * BYTES);
        assertThat(ofSuccessor.received() - sentByReaders).as("from one leader").isGreaterThan(BYTES);
        assertThat(ofFollower.received() - sentByReaders).as("from two leaders").isGreaterThan(2 * BYTES);
        assertThat(receivedByReaders)
                .as("three reads of one file, and two of both")
                .isGreaterThan(7 * BYTES);
    }

    private List<Server> startQuorum() throws Exception {
        StringBuilder members = new StringBuilder();
        for (int id = 1; id <= 3; id++) {
            members.append("server.%d=127.0.0.1:%d:%d%n".formatted(id, freePort(), freePort()));
        }
        List<Server> servers = new ArrayList<>();
        for (int id = 1; id <= 3; id++) {
            int port = freePort();
            Path data = Files.createDirectory(folder.resolve("server-" + id));
            Files.writeString(data.resolve("myid"), Integer.toString(id));
            // The limits are in ticks. They are long so that a loaded machine keeps its leader.
            Path settings = Files.writeString(data.resolve("zoo.cfg"), members + """
                    dataDir=%s
                    clientPortAddress=127.0.0.1
                    clientPort=%d
                    admin.enableServer=false
                    tickTime=2000
                    initLimit=60
                    syncLimit=60
                    maxSessionTimeout=120000
                    preAllocSize=1024
                    """.formatted(data, port));
            String main = "org.apache.zookeeper.server.quorum.QuorumPeerMain";
            servers.add(new Server(start(AGENT, Software.ZOOKEEPER, main, settings), port));
        }
        return servers;
    }

    /** Waits until one of the servers leads, and all the others follow. */
    private static Server awaitLeader(List<Server> servers) throws InterruptedException {
        Instant deadline = Instant.now().plus(ELECTION_LIMIT);
        while (true) {
            List<String> modes = servers.stream().map(ZooKeeperTest::mode).toList();
            if (modes.contains("leader")
                    && modes.stream().filter("follower"::equals).count() == servers.size() - 1) {
                return servers.get(modes.indexOf("leader"));
            }
            assertThat(servers).allMatch(server -> server.program().isAlive(), "is running");
            assertThat(Instant.now()).as("the election, with %s", modes).isBefore(deadline);
            Thread.sleep(200);
        }
    }

    private static String mode(Server server) {
        try (Socket socket = new Socket("127.0.0.1", server.clientPort())) {
            socket.setSoTimeout(10_000);
            socket.getOutputStream().write("srvr".getBytes(US_ASCII));
            String status = new String(socket.getInputStream().readAllBytes(), US_ASCII);
            return status.replaceFirst("(?s).*Mode: (\\w+).*", "$1");
        } catch (IOException notYetListening) {
            return notYetListening.toString();
        }
    }

    private void write(Server server, Path file) throws Exception {
        start(PLAIN, Software.ZOOKEEPER, "Nodes", "write", server.clientPort(), file)
                .succeed();
    }

    private void read(Server server, Path... expected) throws Exception {
        Files.deleteIfExists(folder.resolve("copy"));
        Report report =
                Report.ofFinished(start(AGENT, Software.ZOOKEEPER, "Nodes", "read", server.clientPort(), "copy"));
        assertHolds("copy", expected);
        sentByReaders += report.sent();
        receivedByReaders += report.received();
    }
}
