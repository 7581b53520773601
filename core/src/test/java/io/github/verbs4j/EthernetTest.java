package io.github.verbs4j;

import static io.github.verbs4j.testing.Frames.UNTAGGED;
import static io.github.verbs4j.testing.Frames.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.flow.FlowRule;
import io.github.verbs4j.flow.HashField;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.PortRange;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.flow.Subnet;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Done;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Raw packet queue pairs, flow rules, work queues, tables and RSS queue pairs. */
@OnRig(Rig.MODEL)
class EthernetTest extends DeviceFixture {
    private static final byte[] KEY =
            HexFormat.of().parseHex("6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b477cb2da38030f20c6a42b73bbeac01fa");
    private static final InetSocketAddress CLIENT = at("198.51.100.9", 1000);
    private static final InetSocketAddress SERVER = at("192.0.2.7", 2000);
    private static final InetSocketAddress CLIENT6 = at("2001:db8:1::9", 1000);
    private static final InetSocketAddress SERVER6 = at("2001:db8::7", 2000);

    /** Whether the frame comes to the queue, which then has no receive left either way. */
    private boolean reaches(byte[] frame, RawPacketQueuePair pair) throws Exception {
        MemoryRegion buffer = blank(256);
        pair.receive(1, buffer, 0, 256);
        Model.inject(frame);
        pair.reset();
        pair.activate();
        Done done = take(pair.receiveCompletions(), 1).getFirst();
        return done.status() == CompletionStatus.SUCCESS && Arrays.equals(bytes(buffer, 0, done.byteCount()), frame);
    }

    static Stream<Object[]> rules() {
        FlowRule all = FlowRule.all();
        byte[] udp = Frames.udp(CLIENT, SERVER);
        byte[] udp6 = Frames.udp(CLIENT6, SERVER6);
        byte[] tcp = Frames.ip(UNTAGGED, Protocol.TCP, CLIENT, SERVER, new byte[8]);
        byte[] otherMacs = udp.clone();
        otherMacs[5] = 9;
        otherMacs[11] = 9;
        return Stream.of(new Object[][] {
            {all.withDestinationMac(Frames.DESTINATION), udp, otherMacs},
            {all.withSourceMac(Frames.SOURCE), udp, otherMacs},
            {
                all.withEtherType(0x88b5),
                Frames.ethernet(UNTAGGED, 0x88b5, new byte[50]),
                Frames.ethernet(UNTAGGED, 0xb588, new byte[50])
            },
            {
                all.withVlan(0x123),
                Frames.ethernet(0xe123, 0x88b5, new byte[50]),
                Frames.ethernet(0x321, 0x88b5, new byte[50])
            },
            {all.withIpVersion(IpVersion.V6), udp6, udp},
            {
                all.withSource(new Subnet(InetAddress.ofLiteral("198.51.96.1"), 20)),
                udp,
                Frames.udp(at("198.51.112.9", 1000), SERVER)
            },
            {all.withDestination(Subnet.of(SERVER.getAddress())), udp, Frames.udp(SERVER, CLIENT)},
            {all.withSource(new Subnet(CLIENT6.getAddress(), 48)), udp6, Frames.udp(SERVER6, CLIENT6)},
            {all.withDestination(Subnet.of(SERVER6.getAddress())), udp6, Frames.udp(SERVER6, CLIENT6)},
            {all.withSourcePort(Protocol.TCP, 1000), tcp, udp},
            {
                all.withDestinationPort(Protocol.UDP, 2000),
                udp,
                Frames.udp(CLIENT, at("192.0.2.7", Character.reverseBytes((char) 2000)))
            }
        });
    }

    @ParameterizedTest
    @MethodSource("rules")
    void ruleTakesWhatItMatchesUntilItIsClosed(FlowRule rule, byte[] matching, byte[] other) throws Exception {
        RawPacketQueuePair pair = domain.rawPacketQueuePair().create();
        Flow flow = pair.createFlow(rule);
        assertThat(reaches(matching, pair)).isTrue();
        assertThat(reaches(other, pair)).isFalse();
        flow.close();
        assertThat(reaches(matching, pair)).isFalse();
    }

    @Test
    void splitRuleTakesExactlyItsRangeOfPorts() throws Exception {
        RawPacketQueuePair pair = domain.rawPacketQueuePair().create();
        FlowRule range = FlowRule.all().withDestinationPorts(Protocol.UDP, new PortRange(2045, 2060));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> pair.createFlow(range))
                .withMessageContaining("split()");
        range.split().forEach(pair::createFlow);
        for (int port = 2040; port < 2066; port++) {
            assertThat(reaches(Frames.udp(CLIENT, at("192.0.2.7", port)), pair))
                    .as("port %d", port)
                    .isEqualTo(port >= 2045 && port <= 2060);
        }
    }

    @Test
    void countersAddUpTheFramesOfTheirFlowsEvenWithNoBuffer() {
        RawPacketQueuePair pair = domain.rawPacketQueuePair().create();
        FlowCounters counters = context.createFlowCounters();
        assertThatThrownBy(counters::read).hasMessageContaining("only while a flow has them");
        Flow first = pair.createFlow(FlowRule.all().withDestination(Subnet.of(SERVER.getAddress())), counters);
        pair.createFlow(FlowRule.all().withDestination(Subnet.of(SERVER6.getAddress())), counters);
        Stream.of(Frames.udp(CLIENT, SERVER), Frames.udp(CLIENT6, SERVER6), Frames.udp(SERVER, CLIENT))
                .forEach(Model::inject);
        assertThat(counters.read().packets()).isEqualTo(2);
        assertThat(counters.read().bytes()).as("with or without checksums").isIn(140L, 148L);

        counters.close();
        assertThat(first.isOpen()).isFalse();
        assertThat(pair.isOpen()).isTrue();
    }

    @Test
    void lowerPriorityNumberWinsAndMayDrop() throws Exception {
        RawPacketQueuePair pair = domain.rawPacketQueuePair().create();
        pair.createFlow(FlowRule.all().withPriority(5));
        pair.createFlow(
                FlowRule.all().withProtocol(Protocol.UDP).withPriority(4).withDrop());
        pair.createFlow(FlowRule.all().withDestinationPort(Protocol.UDP, 2000).withPriority(3));
        assertThat(reaches(Frames.udp(CLIENT, SERVER), pair)).isTrue();
        assertThat(reaches(Frames.udp(SERVER, CLIENT), pair)).isFalse();
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> pair.createFlow(FlowRule.all().withPriority(99)))
                .withMessageContaining("no such priority");
    }

    @Test
    void sentFrameArrivesWithItsFlowTagAndVlan() throws Exception {
        CompletionQueue queue = context.completionQueue(128)
                .extended(CompletionField.FLOW_TAG, CompletionField.VLAN)
                .create();
        RawPacketQueuePair receiver = domain.rawPacketQueuePair()
                .receiveCompletions(queue)
                .stripVlan()
                .create();
        RawPacketQueuePair sender = domain.rawPacketQueuePair().maxScatter(2).create();
        MemoryRegion frame = filled(Frames.ip(0x2007, Protocol.UDP, CLIENT, SERVER, random(30, 1)));
        MemoryRegion target = blank(256);
        receiver.createFlow(FlowRule.all().withTag(0xbeef));
        receiver.receive(1, target, 0, 256);
        sender.newBatch(1)
                .send(1, frame, 0, 20)
                .and(frame, 20, (int) frame.size() - 20)
                .post();

        assertThat(queue.await(
                        done -> {
                            assertThat(List.of(done.flowTag(), done.vlanTag(), done.isChecksumValid()))
                                    .isEqualTo(List.of(0xbeef, 0x2007, true));
                            assertThat(bytes(target, 0, done.byteCount()))
                                    .isEqualTo(Frames.ip(UNTAGGED, Protocol.UDP, CLIENT, SERVER, random(30, 1)));
                        },
                        1,
                        PATIENCE))
                .isEqualTo(1);
        assertThatIllegalArgumentException().isThrownBy(() -> sender.send(1, frame, 0, 13));
    }

    /** Rows of Microsoft's published values, whose last hex digit picks one of 16 queues. */
    @ParameterizedTest
    @CsvSource({
        "66.9.149.187,2794,161.142.100.80,1766,,323e8fc2",
        "66.9.149.187,2794,161.142.100.80,1766,TCP,51ccc178",
        "199.92.111.2,14230,65.69.140.83,4739,UDP,c626b0ea",
        "3ffe:2501:200:1fff::7,2794,3ffe:2501:200:3::1,1766,,2cc18cd5",
        "3ffe:2501:200:1fff::7,2794,3ffe:2501:200:3::1,1766,UDP,40207d3d"
    })
    void rssQueuePairSteersByItsFields(
            String source, int sourcePort, String destination, int destinationPort, Protocol ports, String hash)
            throws Exception {
        CompletionQueue completions = context.completionQueue(16).create();
        List<WorkQueue> queues = Stream.generate(domain.workQueue().depth(1).completions(completions)::create)
                .limit(16)
                .toList();
        MemoryRegion buffer = blank(256);
        queues.forEach(queue -> queue.receive(0, buffer, 0, 256));
        String version = source.contains(":") ? "IPV6" : "IPV4";
        Set<HashField> fields = EnumSet.allOf(HashField.class);
        fields.removeIf(
                field -> !field.name().contains(version) && !field.name().contains("_" + ports + "_"));
        domain.createIndirectionTable(queues).createRssQueuePair(1, KEY, fields).createFlow(FlowRule.all());
        Model.inject(
                Frames.ip(UNTAGGED, ports, at(source, sourcePort), at(destination, destinationPort), new byte[20]));

        assertThat(succeed(completions).queue()).isSameAs(queues.get(HexFormat.fromHexDigits(hash) & 15));
    }

    @Test
    void badTablesKeysAndFieldsAreExplained() {
        WorkQueue queue = domain.workQueue().create();
        IndirectionTable table = domain.createIndirectionTable(List.of(queue));
        assertThat(context.attributes().hashFields()).contains(HashField.INNER);
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> table.createRssQueuePair(1, KEY, Set.of(HashField.IPSEC_SPI)))
                .withMessageContaining("[IPSEC_SPI], only [SOURCE_IPV4");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> domain.createIndirectionTable(List.of(queue, queue, queue)))
                .withMessageContaining("power of two");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> table.createRssQueuePair(1, new byte[39], Set.of()))
                .withMessageContaining("40");
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(
                        () -> table.createRssQueuePair(1, KEY, Set.of(HashField.SOURCE_IPV4, HashField.SOURCE_IPV6)))
                .withMessageContaining("one for each of IPv4 and IPv6");
        Model.setNetRaw(false);
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> domain.rawPacketQueuePair().create())
                .withMessageContaining("CAP_NET_RAW");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void workQueueRestartsAfterAnErrorOrAFault(boolean fault) throws Exception {
        WorkQueue queue = domain.workQueue().create();
        EventQueue<AsyncEvent> events = queue.subscribe();
        Flow flow = domain.createIndirectionTable(List.of(queue))
                .createRssQueuePair(1, KEY, Set.of())
                .createFlow(FlowRule.all());
        MemoryRegion buffer = blank(256);
        queue.receive(1, buffer, 0, 256);
        if (fault) {
            Model.failQueue(queue.number());
            assertThat(events.await(PATIENCE).orElseThrow().kind()).isEqualTo(AsyncEvent.Kind.WORK_QUEUE_FATAL);
        } else {
            queue.modify(WorkQueue.State.ERROR);
            assertThatIllegalStateException().isThrownBy(() -> queue.modify(WorkQueue.State.READY));
        }
        queue.modify(WorkQueue.State.RESET);
        assertThatIllegalStateException()
                .isThrownBy(() -> queue.receive(2, buffer, 0, 256))
                .withMessageContaining("RESET");
        queue.modify(WorkQueue.State.READY);
        queue.receive(3, buffer, 0, 256);
        Model.inject(Frames.udp(CLIENT, SERVER));

        assertThat(take(queue.receiveCompletions(), 2))
                .extracting(Done::status)
                .containsExactly(CompletionStatus.FLUSHED, CompletionStatus.SUCCESS);
        queue.close();
        assertThat(flow.isOpen()).isFalse();
    }
}
