package io.github.verbs4j.cm;

import static io.github.verbs4j.testing.Hosts.at;
import static io.github.verbs4j.testing.Hosts.isIwarp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.verbs4j.Access;
import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.Context;
import io.github.verbs4j.Destination;
import io.github.verbs4j.Device;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePairAttribute;
import io.github.verbs4j.QueuePairAttributes;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.SharedReceiveQueue;
import io.github.verbs4j.UdQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@OnRig({Rig.MODEL, Rig.VM})
class ConnectionTest extends CmFixture {
    private static final Transport FABRIC =
            Fabric.current() == Fabric.INFINIBAND ? Transport.INFINIBAND : Transport.ROCE_V2;

    @ParameterizedTest
    @MethodSource("hosts")
    void oneCallConnectsAndDisconnectingFlushesThePeer(String host) throws Exception {
        Ends ends = connect(host);
        assertThat(ends.client().transport()).isEqualTo(isIwarp(host) ? Transport.IWARP : FABRIC);
        assertThat(ends.client().context().device().nodeType())
                .isEqualTo(isIwarp(host) ? Device.NodeType.RNIC : Device.NodeType.CHANNEL_ADAPTER);
        assertThat(ends.server().remoteAddress().getAddress()).isEqualTo(InetAddress.ofLiteral(host));
        assertCarries(ends.client(), ends.server());

        RcQueuePair pair = ends.server().queuePair();
        pair.receive(5, pair.domain().allocate(8, Access.LOCAL_WRITE), 0, 8);
        Future<List<Done>> waiter = blocked(() -> take(pair.receiveCompletions(), 1));
        ends.client().close();
        ends.client().close();
        assertThat(result(waiter).getFirst().status()).isEqualTo(CompletionStatus.FLUSHED);
        assertThat(result(ends.server().disconnected()).isConnected()).isFalse();
        assertThat(ends.client().queuePair().isOpen()).isFalse();
    }

    @Test
    void closingTheManagerClosesItsDefaultQueuePairsAndNotTheCallers() throws Exception {
        connect("192.0.2.1");
        Listener listener = listen("192.0.2.1");
        RcQueuePair own = domain.rcQueuePair().create();
        Future<Connection> staged =
                manager.resolve(listener.localAddress(), OPTIONS).connectAsync(own);
        listener.accept(PATIENCE).orElseThrow();
        result(staged);

        manager.close();
        assertThat(context.liveResources())
                .containsExactlyInAnyOrder(domain, own, own.sendCompletions(), own.receiveCompletions());
    }

    @Test
    void stagesCarryPrivateDataOptionsAndTheCallersOwnResources() throws Exception {
        MemoryRegion earlier = filled(random(16, 2));
        SharedReceiveQueue shared = domain.sharedReceiveQueue().create();
        shared.receive(1, earlier, 8, 8);
        Listener listener = listen("0.0.0.0");
        CmOptions options = OPTIONS.withTrafficClass(104)
                .withServiceLevel(3)
                .withAckTimeout(Duration.ofSeconds(1))
                .withPrivateData(random(56, 3))
                .withTransport(FABRIC);
        Route route = manager.resolve(at("192.0.2.1", listener.localAddress().getPort()), options);
        assertThat(route.context()).isSameAs(context);
        Future<Connection> connecting =
                route.connectAsync(route.rcQueuePair().readDepth(8).create(), options);

        ConnectionRequest request = listener.requests().await(PATIENCE).orElseThrow();
        assertThat(request.privateData()).isEqualTo(random(56, 3));
        assertThat(request.transport()).isEqualTo(FABRIC);
        Connection server = request.accept(
                request.rcQueuePair().readDepth(2).sharedReceives(shared).create(),
                OPTIONS.withPrivateData(random(196, 4)).withoutAckTimeout());
        Connection client = result(connecting);
        request.close();
        route.close();

        assertThat(client.privateData()).isEqualTo(random(196, 4));
        QueuePairAttributes attributes = client.queuePair().query();
        assertThat(attributes.get(QueuePairAttribute.INITIATOR_READ_DEPTH)).hasValue(2);
        assertThat(attributes.get(QueuePairAttribute.ACK_TIMEOUT)).hasValue(18);
        assertThat(server.queuePair().query().get(QueuePairAttribute.ACK_TIMEOUT))
                .hasValue(0);
        assertThat(attributes.get(QueuePairAttribute.RNR_TIMER)).hasValue(12);
        // Within an InfiniBand subnet no packet has the header that would carry it.
        int trafficClass = FABRIC == Transport.INFINIBAND ? 0 : 104;
        assertThat(attributes.path().orElseThrow().trafficClass()).isEqualTo(trafficClass);
        assertThat(server.queuePair().query().path().orElseThrow().trafficClass())
                .isEqualTo(trafficClass);
        client.queuePair().send(1, earlier, 0, 8);
        assertThat(succeed(shared.receiveCompletions()).queue()).isSameAs(server.queuePair());
        assertThat(bytes(earlier, 8, 8)).isEqualTo(random(8, 2));
    }

    @ParameterizedTest
    @MethodSource("ipv4Hosts")
    void anyPrivateDataArrivesWholeAndBounded(String host) throws Exception {
        Listener listener = listen(host);
        Random random = new Random(1);
        for (int round = 0; round < 8; round++) {
            byte[] data = random(round == 0 ? 0 : random.nextInt(isIwarp(host) ? 256 : 57), round);
            Future<Connection> attempt = manager.connectAsync(listener.localAddress(), OPTIONS.withPrivateData(data));
            ConnectionRequest request = listener.requests().await(PATIENCE).orElseThrow();
            assertThat(request.privateData()).isEqualTo(Arrays.copyOf(data, isIwarp(host) ? data.length : 56));
            request.reject(data);
            assertThatThrownBy(() -> result(attempt)).hasCauseInstanceOf(ConnectionException.class);
        }
    }

    @Test
    void eventLoopSeesEveryStage() throws Exception {
        EventQueue<ConnectionEvent> events = manager.subscribe();
        Listener listener = listen("192.0.2.1");
        manager.resolveAsync(listener.localAddress(), OPTIONS);
        Route route = (Route) next(events).endpoint().orElseThrow();
        route.connectAsync(route.rcQueuePair().create(), OPTIONS);
        ConnectionRequest request = next(listener.requests());
        request.acceptAsync(request.rcQueuePair().create(), OPTIONS);
        List<ConnectionEvent> established = List.of(next(events), next(events));
        assertThat(established).extracting(ConnectionEvent::kind).containsOnly(ConnectionEvent.Kind.ESTABLISHED);

        ((Connection) established.getFirst().endpoint().orElseThrow()).disconnect();
        assertThat(List.of(next(events), next(events)))
                .extracting(ConnectionEvent::kind)
                .containsOnly(ConnectionEvent.Kind.DISCONNECTED);
        manager.connectAsync(at("192.0.2.1", 9), OPTIONS);
        assertThat(next(events).failure()).containsInstanceOf(ConnectionException.class);
    }

    @Test
    void subscribersHearOfAConnectionBeforeItsEnd() throws Exception {
        EventQueue<ConnectionEvent> events = manager.subscribe();
        try (ConnectionManager other = ConnectionManager.open(domain);
                Listener listener = other.listen(at("192.0.2.1", 0), OPTIONS)) {
            for (int round = 0; round < 5; round++) {
                manager.connectAsync(listener.localAddress(), OPTIONS);
                listener.accept(PATIENCE).orElseThrow().close();
                assertThat(List.of(next(events), next(events)))
                        .extracting(ConnectionEvent::kind)
                        .containsExactly(ConnectionEvent.Kind.ESTABLISHED, ConnectionEvent.Kind.DISCONNECTED);
            }
        }
    }

    private static <E> E next(EventQueue<E> events) {
        assertThat(Descriptors.isReadable(events.descriptor(), PATIENCE)).isTrue();
        return events.poll().orElseThrow();
    }

    @Test
    void stagesInheritTheirOptionsAndOutliveTheirTryBlocks() throws Exception {
        RemoteBuffer offer = blank(8).remoteBuffer();
        Listener listener = manager.listen(at("192.0.2.1", 0), OPTIONS.withPrivateData(offer.toBytes()));
        Future<Connection> client;
        try (Route route = manager.resolve(listener.localAddress(), OPTIONS.withPrivateData(random(9, 1)))) {
            client = route.connectAsync(route.rcQueuePair().create());
        }
        Future<Connection> server;
        try (ConnectionRequest request = listener.requests().await(PATIENCE).orElseThrow()) {
            server = request.acceptAsync(request.rcQueuePair().create());
        }

        assertThat(RemoteBuffer.readFrom(ByteBuffer.wrap(result(client).privateData())))
                .isEqualTo(offer);
        assertThat(result(server).privateData()).startsWith(random(9, 1));
        assertCarries(result(client), result(server));
    }

    @Test
    void datagramServiceIsLookedUp() throws Exception {
        UdQueuePair server = domain.udQueuePair().create();
        UdQueuePair client = domain.udQueuePair().queueKey(1).create();
        MemoryRegion region = filled(random(100, 5));
        server.receive(1, region, 10, 50);
        InetSocketAddress address =
                manager.publish(at("192.0.2.1", 0), server, OPTIONS).localAddress();
        client.send(1, region, 0, 10, manager.lookUp(address, client, OPTIONS));

        succeed(server.receiveCompletions());
        assertThat(bytes(region, 50, 10)).isEqualTo(random(10, 5));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> manager.publish(at("192.0.2.1", 0), client, OPTIONS))
                .withMessageContaining("QUEUE_KEY");
        server.close();
        assertThat(catchThrowableOfType(ConnectionException.class, () -> manager.lookUp(address, client, OPTIONS))
                        .reason())
                .isEqualTo(ConnectionException.Reason.NO_LISTENER);
    }

    @Test
    @OnFabric(Fabric.USUAL)
    void multicastGroupDeliversUntilItIsLeft() throws Exception {
        QueuePairBuilder<UdQueuePair> builder = domain.udQueuePair();
        UdQueuePair sender = builder.create();
        UdQueuePair member = builder.create();
        InetAddress address = InetAddress.ofLiteral("239.4.5.6");
        Destination everyone = manager.join(address, sender, OPTIONS).destination();
        CmMembership group = manager.join(address, member, OPTIONS);
        MemoryRegion region = filled(random(100, 6));
        member.receive(1, region, 10, 50);
        member.receive(2, region, 10, 50);
        sender.send(1, region, 0, 10, everyone);
        succeed(member.receiveCompletions());
        assertThat(bytes(region, 50, 10)).isEqualTo(random(10, 6));

        group.close();
        sender.send(2, region, 0, 10, everyone);
        assertQuiet(member.receiveCompletions());
    }

    @Test
    @OnRig(value = Rig.VM, mainVmOnly = true)
    void callerChoosesBetweenTwoTransportsOnOneInterface() throws Exception {
        Program.shell("rdma link add rxe9 type rxe netdev iwarp0");
        try (Context roce = Verbs.open("rxe9");
                Context iwarp = Verbs.open(Transport.IWARP);
                Listener listener = listen("198.51.100.1")) {
            assertThat(roce.port(1).gid(FABRIC).networkInterface()).contains("iwarp0");
            assertThat(iwarp.device().name()).isEqualTo("siw0");
            Future<Connection> client =
                    manager.connectAsync(listener.localAddress(), OPTIONS.withTransport(Transport.IWARP));
            Connection server = listener.accept(PATIENCE).orElseThrow();
            assertCarries(result(client), server);

            ProtectionDomain there = roce.createProtectionDomain();
            RcQueuePair pair = Link.of(there.rcQueuePair().transport(FABRIC)).near();
            MemoryRegion region = there.allocate(16, Access.REMOTE_WRITE);
            region.buffer(0, 8).putLong(7);
            pair.write(1, region, 0, 8, region.remoteBuffer(), 8);
            succeed(pair.sendCompletions());
            assertThat(region.buffer(8, 8).getLong()).isEqualTo(7);

            assertThatExceptionOfType(UnsupportedVerbException.class)
                    .isThrownBy(() -> manager.resolve(listener.localAddress(), OPTIONS.withTransport(FABRIC)))
                    .withMessageContaining("offers IWARP on siw0");
            RcQueuePair unmanaged = iwarp.createProtectionDomain().rcQueuePair().create();
            assertThatExceptionOfType(UnsupportedVerbException.class)
                    .isThrownBy(() -> unmanaged.connect(unmanaged.localAddress()))
                    .withMessageContaining("connection manager");
        } finally {
            manager.close();
            Program.shell("rdma link delete rxe9");
        }
    }
}
