package io.github.verbs4j.cm;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Context;
import io.github.verbs4j.Device;
import io.github.verbs4j.Port;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.testing.Program;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A soft-RoCE device of the test's own, which is added, renamed and given addresses under the running process. */
class ChangingHostTest extends CmFixture {
    private static final String HOST = "203.0.113.1";

    private Context changing;

    @BeforeEach
    void addDevice() throws Exception {
        Program.shell("""
                ip link add spare type dummy
                ip addr add 203.0.113.1/25 dev spare
                ip link set spare up
                rdma link add spare0 type rxe netdev spare""");
        changing = Verbs.open("spare0");
        awaitGid(changing, HOST);
    }

    @AfterEach
    void removeDevice() throws Exception {
        manager.close();
        changing.close();
        Program.shell("rdma link delete spare0 || rdma link delete renamed0; ip link delete spare");
    }

    private static void awaitGid(Context device, String address) throws InterruptedException {
        Gid gid = Gid.of(InetAddress.ofLiteral(address));
        eventually(
                address + " has a GID",
                () -> device.port(1).gids().stream()
                        .anyMatch(entry -> entry.gid().equals(gid)));
    }

    @Test
    void renamedDeviceKeepsItsCountersAndOpensByItsNewName() throws Exception {
        Port before = changing.port(1);
        int counters = before.counters().size();
        Program.shell("rdma dev set spare0 name renamed0");
        assertThat(before.counters()).isNotEmpty().hasSize(counters);
        assertThat(before.defaultGid().orElseThrow().networkInterface()).contains("spare");
        assertThat(Verbs.devices()).map(Device::name).contains("renamed0").doesNotContain("spare0");
        try (Context byName = Verbs.open("renamed0");
                Context again = changing.device().open()) {
            assertThat(byName.device()).isEqualTo(changing.device()).isEqualTo(again.device());
        }
    }

    @Test
    void gidForAPeerIsInItsSubnet() throws Exception {
        Program.shell("ip addr add 203.0.113.129/26 dev spare");
        awaitGid(changing, "203.0.113.129");
        Port port = changing.port(1);
        assertThat(List.of("203.0.113.127", "203.0.113.191", "203.0.113.192"))
                .map(peer -> port.gidFor(InetAddress.ofLiteral(peer))
                        .orElseThrow()
                        .gid()
                        .toInetAddress()
                        .getHostAddress())
                .containsExactly(HOST, "203.0.113.129", HOST);
    }

    @Test
    void datagramLeavesFromThePeersSubnetUnlessAGidWasChosen() throws Exception {
        Program.shell("ip addr add 203.0.113.129/26 dev spare");
        awaitGid(changing, "203.0.113.129");
        Port port = changing.port(1);
        InetAddress other = InetAddress.ofLiteral("203.0.113.129");
        QueuePairAddress peer = QueuePairAddress.builder(9).gid(Gid.of(other)).build();
        int first = port.defaultGid().orElseThrow().index();
        var builder = changing.createProtectionDomain().udQueuePair();
        assertThat(List.of(builder.create(), builder.gidIndex(first).create()))
                .map(pair -> pair.createDestination(peer).handle().path().sourceGidIndex())
                .containsExactly(port.gidFor(other).orElseThrow().index(), first);
    }

    /** On the rig's own device, since one that librdmacm has opened cannot be deleted while this process lives. */
    @Test
    void managersConnectAfterARename() throws Exception {
        Program.shell("rdma dev set rxe0 name renamed1");
        try {
            Ends ends = connect("192.0.2.1");
            assertThat(ends.client().context()).isSameAs(context);
            assertCarries(ends.client(), ends.server());
            manager.close();
            manager = ConnectionManager.open();
            ends = connect("192.0.2.1");
            assertCarries(ends.client(), ends.server());
        } finally {
            Program.shell("rdma dev set renamed1 name rxe0");
        }
    }
}
