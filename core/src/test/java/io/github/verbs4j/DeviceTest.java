package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.verbs4j.address.Transport;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class DeviceTest extends DeviceFixture {
    @Test
    void wrongNameListsTheRightOnes() {
        assertThatExceptionOfType(VerbsException.class)
                .isThrownBy(() -> Verbs.open("mlx9_9"))
                .withMessageContainingAll("no RDMA device named 'mlx9_9'", Rig.deviceName());
        assertThat(Verbs.whyUnavailable()).isEmpty();
        assertThat(Verbs.devices()).contains(context.device());
    }

    @Test
    void attributesAgreeWithIbvDevinfo() throws Exception {
        String info = Program.shell("ibv_devinfo -v -d " + Rig.deviceName()).replaceAll("[ \t]+", " ");
        DeviceAttributes device = context.attributes();
        Port port = context.port(1);
        assertThat(info)
                .contains(
                        "node_guid: "
                                + HexFormat.of()
                                        .toHexDigits(context.device().guid())
                                        .replaceAll("(....)(?!$)", "$1:"),
                        "fw_ver: " + device.firmwareVersion(),
                        "vendor_id: 0x%04x".formatted(device.vendorId()),
                        "max_qp_wr: " + device.maxQueueDepth() + "\n",
                        "max_cqe: " + device.maxCompletionQueueCapacity() + "\n",
                        "max_qp_rd_atom: " + device.maxResponderReadDepth() + "\n",
                        "max_rwq_indirection_table_size: " + device.maxIndirectionTableSize() + "\n",
                        "max_wq_type_rq: " + device.maxWorkQueues() + "\n",
                        "active_mtu: " + port.activeMtu().bytes(),
                        "gid_tbl_len: " + port.gidTableLength() + "\n",
                        "state: PORT_" + port.state());
        assertThat(context.device().nodeType()).isEqualTo(Device.NodeType.CHANNEL_ADAPTER);
        assertThat(port.partitionKeys().getFirst()).isEqualTo(0xffff);
    }

    @Test
    @OnRig({Rig.MODEL, Rig.VM})
    void defaultGidIsRoutableRoceV2NotTheFirst() {
        Port port = context.defaultPort();
        GidEntry chosen = port.defaultGid().orElseThrow();
        assertThat(port.linkLayer()).isEqualTo(LinkLayer.ETHERNET);
        assertThat(port.gid(0).gid().isLinkLocal()).isTrue();
        assertThat(chosen.gid().toInetAddress().getHostAddress()).isEqualTo("192.0.2.1");
        assertThat(chosen.transport()).isEqualTo(Transport.ROCE_V2);
        assertThat(chosen.networkInterface()).isPresent();
        assertThat(domain.rcQueuePair().create().localAddress().gid()).isEqualTo(chosen.gid());
    }

    @Test
    void absentPortGidOrTransportIsToldWithWhatThereIs() {
        assertThatIllegalArgumentException().isThrownBy(() -> context.port(0)).withMessageContaining("from 1 to");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> domain.rcQueuePair().gidIndex(250).create())
                .withMessageContaining("Choose one of: [0 (");
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(
                        () -> domain.rcQueuePair().transport(Transport.USNIC).create())
                .withMessageContaining("It offers [");
        assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(() -> Verbs.open(Transport.USNIC))
                .withMessageContaining(Rig.deviceName() + "=[");
    }

    @Test
    @OnRig(Rig.VM)
    void portCountersFollowTraffic() throws Exception {
        long before = context.port(1).counters().get("sent_pkts");
        RcQueuePair pair = link().near();
        MemoryRegion region = blank(40_960);
        pair.write(1, region, 0, 40_960, region.remoteBuffer(), 0);
        succeed(pair.sendCompletions());
        assertThat(context.port(1).counters().get("sent_pkts")).isGreaterThanOrEqualTo(before + 10);
    }

    @Test
    @OnRig(Rig.VM)
    void softRoceSaysWhatItLacks() {
        DeviceAttributes device = context.attributes();
        assertThat(List.of(device.supportsRss(), device.supportsFlows(), device.supportsTimestamps()))
                .containsOnly(false);
        Map<String, Runnable> lacking = Map.of(
                "work queues", () -> domain.workQueue().create(),
                "indirection tables", () -> domain.createIndirectionTable(List.of()),
                "RAW_PACKET queue pairs", () -> domain.rawPacketQueuePair().create(),
                "completions with [TIMESTAMP]",
                        () -> context.completionQueue(8)
                                .extended(CompletionField.TIMESTAMP)
                                .create(),
                "ibv_query_rt_values_ex", context::readClock);
        lacking.forEach((what, attempt) -> assertThatExceptionOfType(UnsupportedVerbException.class)
                .isThrownBy(attempt::run)
                .withMessageContainingAll("rxe0", "does not support", what));
    }

    @Test
    @OnRig(Rig.MODEL)
    void portEventsReachSubscribersInEachWay() throws Exception {
        EventQueue<AsyncEvent> waited = context.subscribe();
        EventQueue<AsyncEvent> watched = context.subscribe();
        List<AsyncEvent.Kind> heard = new CopyOnWriteArrayList<>();
        context.subscribe().listen(event -> heard.add(event.kind()), Runnable::run);
        assertThat(waited.poll()).isEmpty();
        assertThat(Descriptors.isReadable(watched.descriptor(), Duration.ZERO)).isFalse();
        Model.setPortActive(false);
        Model.setPortActive(true);

        AsyncEvent first = waited.await(PATIENCE).orElseThrow();
        assertThat(first.kind()).isEqualTo(AsyncEvent.Kind.PORT_ERROR);
        assertThat(first.port()).hasValue(1);
        eventually(
                "the listener has both",
                () -> heard.equals(List.of(AsyncEvent.Kind.PORT_ERROR, AsyncEvent.Kind.PORT_ACTIVE)));
        for (int i = 0; i < 2; i++) {
            assertThat(Descriptors.isReadable(watched.descriptor(), PATIENCE)).isTrue();
            assertThat(watched.poll()).isPresent();
        }
        assertThat(Descriptors.isReadable(watched.descriptor(), Duration.ZERO)).isFalse();
    }
}
