package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.structs.Mtus;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which GID a queue pair sends from, when the table is shared with other namespaces, changes, or is empty. */
@OnRig(Rig.MODEL)
class SourceGidTest extends DeviceFixture {
    private static final int LOOPBACK_INDEX = 1;

    private static Gid gid(String address) {
        return Gid.of(InetAddress.ofLiteral(address));
    }

    private static void setOwnGid(int index, String address) {
        Model.setGid(index, address, "lo", LOOPBACK_INDEX);
    }

    @ParameterizedTest
    @CsvSource({"net1, 70000", "net1, 1"})
    void anotherNamespacesAddressIsNotTheDefault(String interfaceName, int interfaceIndex) {
        Model.setGid(3, "203.0.113.7", interfaceName, interfaceIndex);
        assertThat(domain.rcQueuePair().create().localAddress().gid()).isEqualTo(gid("2001:db8::1"));
    }

    @Test
    void addressThatThisNamespaceHasBeatsOneOnALookalikeInterface() {
        setOwnGid(9, "127.0.0.1");
        assertThat(context.port(1).defaultGid().orElseThrow().index()).isEqualTo(9);
    }

    @Test
    void datagramToAnotherIpVersionIsNotSentFromAnotherNamespace() {
        Model.setGid(5, "2001:db8::7", "net1", 70_000);
        setOwnGid(7, "2001:db8::1");
        assertThat(sourceIndexTo(domain.udQueuePair().create(), "2001:db8::1")).isEqualTo(7);
    }

    @Test
    void gidForAPeerHasItsIpVersionAndScope() {
        assertThat(List.of("192.0.2.9", "2001:db8::9", "fe80::9"))
                .map(peer -> context.port(1)
                        .gidFor(InetAddress.ofLiteral(peer))
                        .orElseThrow()
                        .index())
                .containsExactly(3, 5, 1);
    }

    private static int sourceIndexTo(UdQueuePair pair, String peer) {
        return pair.createDestination(QueuePairAddress.builder(9).gid(gid(peer)).build())
                .handle()
                .path()
                .sourceGidIndex();
    }

    @Test
    void datagramsFollowTheirAddressToAnotherIndex() {
        UdQueuePair pair = domain.udQueuePair().create();
        setOwnGid(3, "203.0.113.1");
        setOwnGid(7, "192.0.2.1");
        assertThat(sourceIndexTo(pair, "192.0.2.9")).isEqualTo(7);
    }

    @Test
    void portWithNoGidKnowsItsInterfaceAndJoinsAGroup() {
        Model.clearGids();
        assertThat(context.port(1).networkInterface()).contains("lo");
        assertThat(domain.announceMulticast(1, InetAddress.ofLiteral("239.1.2.3"))
                        .gid())
                .isEqualTo(gid("239.1.2.3"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "203.0.113.1", "2001:db8::2"})
    void connectionFollowsItsAddressToAnotherIndex(String usurper) throws Exception {
        Link<RcQueuePair> link = link();
        Model.removeGid(3);
        if (!usurper.isEmpty()) {
            setOwnGid(3, usurper);
        }
        setOwnGid(7, "192.0.2.1");
        link.near().reset();
        link.far().reset();
        Link.of(link.near(), link.far(), Link.OPTIONS);
        MemoryRegion target = blank(8);
        link.near().write(1, filled(random(8, 1)), 0, 8, target.remoteBuffer(), 0);
        succeed(link.near().sendCompletions());
        assertThat(bytes(target)).isEqualTo(random(8, 1));
        assertThat(link.near().query().path().orElseThrow().sourceGidIndex()).isEqualTo(7);
    }

    @Test
    void addressThatHasGoneIsNamedAndNoOtherIsUsed() {
        RcQueuePair pair = domain.rcQueuePair().create();
        QueuePairAddress announced = pair.localAddress();
        setOwnGid(3, "203.0.113.1");
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> pair.connect(announced))
                .withMessageContaining("no longer has 192.0.2.1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void portWithNoGidOfThisNamespaceIsPassedOver(boolean hasAnothers) {
        Model.clearGids();
        if (hasAnothers) {
            Model.setGid(3, "203.0.113.7", "net1", 70_000);
        }
        try (Context opened = Verbs.open()) {
            assertThat(opened.device().name()).isEqualTo("mlx5_1");
        }
        assertThat(domain.rawPacketQueuePair().create().state()).isEqualTo(QueuePairState.RTS);
    }

    @Test
    void newAndResetPairsTakeTheMtuThatThePortHasNow() {
        RcQueuePair old = domain.rcQueuePair().create();
        Model.setActiveMtu(0, Mtus.code(Mtu.MTU_1024));
        old.reset();
        assertThat(List.of(old, domain.rcQueuePair().create()))
                .allMatch(pair -> pair.localAddress().mtu() == Mtu.MTU_1024);
        UdQueuePair datagrams = domain.udQueuePair().create();
        Destination self = datagrams.createDestination(datagrams.localAddress());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> datagrams.send(1, blank(2000), 0, 2000, self))
                .withMessageContaining("MTU of 1024");
    }
}
