package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.verbs4j.address.AddressVector;
import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** RoCE v1 beside v2, IPv6, and InfiniBand with LIDs. */
class TransportTest extends DeviceFixture {
    private static void assertCarries(ProtectionDomain domain, Link<RcQueuePair> link) throws Exception {
        MemoryRegion region = domain.allocate(6000, Access.REMOTE_WRITE);
        region.buffer(0, 3000).put(random(3000, 1));
        link.near().write(1, region, 0, 3000, region.remoteBuffer(), 3000);
        succeed(link.near().sendCompletions());
        assertThat(bytes(region, 3000, 3000)).isEqualTo(random(3000, 1));
    }

    @Test
    @OnRig(Rig.MODEL)
    void onePortCarriesBothVersionsOfRoce() throws Exception {
        assertThat(context.port(1).transports()).containsExactly(Transport.ROCE_V1, Transport.ROCE_V2);
        Link<RcQueuePair> v1 = Link.of(domain.rcQueuePair().transport(Transport.ROCE_V1));
        Link<RcQueuePair> v2 = link();
        assertThat(v1.near().transport()).isEqualTo(Transport.ROCE_V1);
        assertThat(v2.near().transport()).isEqualTo(Transport.ROCE_V2);
        assertCarries(domain, v1);
        assertCarries(domain, v2);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> domain.rcQueuePair().create().connect(v1.far().localAddress()))
                .withMessageContaining("The peer speaks ROCE_V1, but this end ROCE_V2");
    }

    @Test
    @OnRig(Rig.MODEL)
    void eachAddressHandleHasItsOwnTransport() throws Exception {
        UdQueuePair sender = domain.udQueuePair().create();
        UdQueuePair receiver = domain.udQueuePair().create();
        MemoryRegion region = blank(100);
        for (Transport transport : List.of(Transport.ROCE_V1, Transport.ROCE_V2)) {
            Destination to = sender.createDestination(receiver.localAddress(), transport);
            receiver.receive(1, region, 0, 100);
            sender.send(1, region, 50, 8, to);
            List<Destination> back = new ArrayList<>();
            receiver.receiveCompletions()
                    .await(done -> back.add(receiver.createReplyDestination(done, region, 0)), 1, PATIENCE);
            assertThat(to.handle().transport())
                    .isEqualTo(transport)
                    .isEqualTo(back.getFirst().handle().transport());
        }
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> sender.createDestination(receiver.localAddress(), Transport.INFINIBAND))
                .withMessageContaining("[ROCE_V1, ROCE_V2]");
    }

    @Test
    @OnRig(Rig.MODEL)
    void infiniBandGoesByLid() throws Exception {
        try (Context fabric = Verbs.open(Transport.INFINIBAND)) {
            ProtectionDomain there = fabric.createProtectionDomain();
            Link<RcQueuePair> link = Link.of(there.rcQueuePair());
            AddressVector path = link.near().query().path().orElseThrow();
            assertThat(fabric.port(1).linkLayer()).isEqualTo(LinkLayer.INFINIBAND);
            assertThat(path.isGlobal()).isFalse();
            assertThat(path.lid()).isEqualTo(fabric.port(1).lid()).isPositive();
            assertCarries(there, link);

            UdQueuePair pair = there.udQueuePair().create();
            MemoryRegion region = there.allocate(100, Access.LOCAL_WRITE);
            pair.receive(1, region, 0, 50);
            pair.receive(2, region, 50, 50);
            pair.send(1, region, 0, 1, pair.createDestination(pair.localAddress()));
            pair.receiveCompletions()
                    .await(
                            done -> pair.send(2, region, 0, 2, pair.createReplyDestination(done, region, 0)),
                            1,
                            PATIENCE);
            assertThat(succeed(pair.receiveCompletions()).byteCount()).isEqualTo(42);
        }
    }

    @Test
    @OnRig({Rig.MODEL, Rig.VM})
    void ipv6WorksAndDoesNotMixWithIpv4() throws Exception {
        int index = context.port(1).gids().reversed().stream()
                .filter(entry -> entry.gid().equals(Gid.of(InetAddress.ofLiteral("2001:db8::1"))))
                .findFirst()
                .orElseThrow()
                .index();
        Link<RcQueuePair> link = Link.of(domain.rcQueuePair().gidIndex(index));
        assertCarries(domain, link);
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> domain.rcQueuePair().create().connect(link.far().localAddress()))
                .withMessageContaining("different IP versions");
    }
}
