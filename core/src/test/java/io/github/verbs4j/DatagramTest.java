package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

class DatagramTest extends DeviceFixture {
    private static final int HEADER = RouteHeader.BYTES;

    @Test
    void datagramIsAnsweredThroughAHandleMadeFromIt() throws Exception {
        UdQueuePair client = domain.udQueuePair().create();
        UdQueuePair server = domain.udQueuePair().create();
        byte[] data = random(500, 1);
        MemoryRegion request = blank(1000);
        MemoryRegion answer = blank(1000);
        server.receive(1, request, 100, HEADER + 500);
        client.receive(2, answer, 0, HEADER + 500);
        client.sendWithImmediate(
                3, filled(data), 0, 500, client.createDestination(server.localAddress()), 99, SendFlags.NONE);

        server.receiveCompletions()
                .await(
                        done -> {
                            assertThat(Done.of(done))
                                    .extracting(Done::byteCount, Done::immediate, Done::sourceQueuePair)
                                    .containsExactly(HEADER + 500, 99, client.number());
                            try (Destination back = server.createReplyDestination(done, request, 100)) {
                                server.send(4, request, 100 + HEADER, 500, back);
                            }
                        },
                        1,
                        PATIENCE);
        succeed(server.sendCompletions());
        assertThat(succeed(client.receiveCompletions()).sourceQueuePair()).isEqualTo(server.number());
        assertThat(bytes(answer, HEADER, 500)).isEqualTo(data);
    }

    @Test
    void batchReachesSeveralPeersWithTheirOwnKeys() throws Exception {
        UdQueuePair sender = domain.udQueuePair().maxScatter(2).create();
        UdQueuePair first = domain.udQueuePair().queueKey(1).create();
        UdQueuePair second = domain.udQueuePair().queueKey(2).create();
        MemoryRegion source = filled("abcdef".getBytes(StandardCharsets.US_ASCII));
        MemoryRegion target = blank(200);
        first.receive(1, target, 0, 100);
        second.receive(2, target, 100, 100);
        sender.newBatch(2)
                .send(1, source, 4, 2, sender.createDestination(first.localAddress()), SendFlags.UNSIGNALLED)
                .and(source, 0, 1)
                .sendWithImmediate(
                        2, source, 1, 3, sender.createDestination(second.localAddress()), 5, SendFlags.INLINE)
                .post();

        succeed(first.receiveCompletions());
        assertThat(succeed(second.receiveCompletions()).immediate()).isEqualTo(5);
        assertThat(bytes(target, HEADER, 3)).asString().isEqualTo("efa");
        assertThat(bytes(target, 100 + HEADER, 3)).asString().isEqualTo("bcd");
    }

    @Test
    void oversizedDatagramOrClosedHandleIsRefused() {
        UdQueuePair pair = domain.udQueuePair().create();
        Destination self = pair.createDestination(pair.localAddress());
        int mtu = context.defaultPort().activeMtu().bytes();
        MemoryRegion region = blank(mtu + 1);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.send(1, region, 0, mtu + 1, self))
                .withMessageContaining("MTU of " + mtu);
        UdBatch batch = pair.newBatch(1).send(1, region, 0, 1, self);
        self.close();
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(batch::post);
        assertThatExceptionOfType(ResourceClosedException.class).isThrownBy(() -> pair.send(1, region, 0, 1, self));
    }

    @Test
    @OnRig(Rig.MODEL)
    void addressHandleOutlivesItsRequests() throws Exception {
        UdQueuePair pair = domain.udQueuePair().create();
        Destination self = pair.createDestination(pair.localAddress());
        pair.send(1, blank(8), 0, 8, self);
        int live = Model.liveObjects();
        self.close();
        assertThat(Model.liveObjects()).isEqualTo(live);
        succeed(pair.sendCompletions());
        eventually("the handle is destroyed", () -> Model.liveObjects() == live - 1);
    }

    @Test
    void queuePairWorksAgainAfterResetAndActivation() throws Exception {
        UdQueuePair pair = domain.udQueuePair().create();
        MemoryRegion region = blank(100);
        Destination self = pair.createDestination(pair.localAddress());
        pair.reset();
        assertThatIllegalStateException()
                .isThrownBy(() -> pair.send(1, region, 0, 1, self))
                .withMessageContaining("Activate");
        pair.activate();
        pair.receive(1, region, 0, 100);
        pair.send(1, region, 0, 1, self);
        assertThat(succeed(pair.receiveCompletions()).byteCount()).isEqualTo(HEADER + 1);
    }

    @Test
    @OnRig({Rig.MODEL, Rig.VM})
    void multicastReachesMembersUntilTheyLeave() throws Exception {
        InetAddress group = InetAddress.ofLiteral("239.1.2.3");
        UdQueuePair sender = domain.udQueuePair().create();
        UdQueuePair staying = domain.udQueuePair().create();
        UdQueuePair leaving = domain.udQueuePair().create();
        MemoryRegion source = filled(random(20, 2));
        MemoryRegion target = blank(200);
        Destination everyone = sender.createDestination(group);
        staying.joinMulticast(group);
        MulticastMembership membership = leaving.joinMulticast(group);
        assertThatIllegalStateException().isThrownBy(() -> staying.joinMulticast(group));
        for (int id = 0; id < 2; id++) {
            staying.receive(id, target, 0, 100);
            leaving.receive(id, target, 100, 100);
        }
        sender.send(1, source, 0, 20, everyone);
        succeed(leaving.receiveCompletions());
        assertThat(bytes(target, 100 + HEADER, 20)).isEqualTo(random(20, 2));
        assertThat(RouteHeader.destination(target.segment(), 100)).isEqualTo(Gid.of(group));

        sender.receive(1, target, 100, 100);
        staying.receiveCompletions()
                .await(
                        done -> staying.send(1, source, 0, 1, staying.createReplyDestination(done, target, 0)),
                        1,
                        PATIENCE);
        succeed(sender.receiveCompletions());

        membership.close();
        sender.send(2, source, 0, 20, everyone);
        succeed(staying.receiveCompletions());
        assertQuiet(leaving.receiveCompletions());
    }

    @Test
    @OnRig({Rig.MODEL, Rig.VM})
    void anAttachedQueuePairHearsAGroupThatWasJoinedByOtherMeans() throws Exception {
        InetAddress group = InetAddress.ofLiteral("239.1.2.77");
        UdQueuePair sender = domain.udQueuePair().create();
        UdQueuePair member = domain.udQueuePair().create();
        domain.announceMulticast(member.port(), group);
        member.attachMulticast(Gid.of(group), 0);
        MemoryRegion target = blank(100);
        member.receive(1, target, 0, 100);
        AddressHandle handle = domain.createAddressHandle(
                sender.createDestination(group).handle().path());
        sender.send(
                1,
                filled(random(20, 3)),
                0,
                20,
                handle.destination(Destination.MULTICAST, QueuePairAddress.DEFAULT_QUEUE_KEY));
        succeed(member.receiveCompletions());
        assertThat(bytes(target, HEADER, 20)).isEqualTo(random(20, 3));
    }

    @Test
    void onlyTheDestinationThatOwnsAHandleClosesIt() {
        UdQueuePair pair = domain.udQueuePair().create();
        Destination owner = pair.createDestination(pair.localAddress());
        owner.handle().destination(1, 2).close();
        assertThat(owner.handle().isOpen()).isTrue();
        owner.close();
        assertThat(owner.handle().isOpen()).isFalse();
    }
}
