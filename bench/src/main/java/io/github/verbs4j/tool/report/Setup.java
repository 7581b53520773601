package io.github.verbs4j.tool.report;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.GidEntry;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.tool.measure.Benchmark;
import io.github.verbs4j.tool.measure.BenchmarkEnd;
import io.github.verbs4j.tool.measure.MessageKind;
import io.github.verbs4j.tool.measure.Site;
import io.github.verbs4j.tool.measure.Tuning;
import io.github.verbs4j.tool.measure.Workload;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalInt;

/**
 * The conditions of a run, as text and numbers that outlive the device.
 *
 * @param managed whether the connection manager was used
 * @param peer the program at the other end
 */
public record Setup(
        Workload workload,
        Tuning tuning,
        String device,
        int port,
        OptionalInt gidIndex,
        Transport transport,
        int mtu,
        DataPath dataPath,
        boolean client,
        boolean managed,
        String peer) {

    /** For an end whose largest packet has {@code mtu} bytes. */
    public static Setup of(Site site, BenchmarkEnd end, int mtu, boolean managed, String peer) {
        return new Setup(
                end.workload(),
                end.tuning(),
                site.context().device().name(),
                site.port().number(),
                site.gid().stream().mapToInt(GidEntry::index).findFirst(),
                site.transport(),
                mtu,
                end.dataPath(),
                end.isClient(),
                managed,
                peer);
    }

    /** The heading that perftest gives the test. */
    String title() {
        String verb = switch (workload.verb()) {
            case SEND -> "Send";
            case WRITE -> workload.isTwoSided() ? "RDMA_Write_imm" : "RDMA_Write";
            case READ -> "RDMA_Read";
            case ATOMIC -> "Atomic " + workload.atomic();
        };
        if (workload.benchmark() == Benchmark.RAW_ETHERNET_FS_RATE) {
            return "Flow Steering Rate Test";
        }
        return verb
                + (workload.duplex() ? " Bidirectional" : "")
                + (tuning.postList() > 1 ? " Post List" : "")
                + (workload.benchmark().isLatency() ? " Latency" : " BW")
                + (workload.messageKind() == MessageKind.MULTICAST ? " Multicast Test" : " Test");
    }

    /** The service under perftest's name. */
    String connection() {
        return workload.benchmark().isRaw() ? "RawEth" : workload.service().name();
    }

    /** The settings that apply, under perftest's labels where it has them. */
    Map<String, Object> settings(int inline) {
        Map<String, Object> settings = new LinkedHashMap<>();
        settings.put("Device", device);
        settings.put("Transport type", gidIndex.isPresent() ? transport : "Ethernet");
        settings.put("Number of qps", workload.queuePairs());
        settings.put("Connection type", connection());
        if (workload.posts(client)) {
            settings.put("TX depth", tuning.sendDepth());
        }
        if (workload.receives(client)) {
            settings.put("RX depth", tuning.receiveDepth());
            settings.put("Using SRQ", tuning.sharedReceives() ? "ON" : "OFF");
        }
        if (!workload.benchmark().isLatency()) {
            settings.put("Post List", tuning.postList());
            settings.put("CQ Moderation", tuning.signalPeriod());
        }
        settings.put("Events", tuning.events() ? "ON" : "OFF");
        settings.put("Mtu", mtu + "[B]");
        gidIndex.ifPresent(index -> settings.put("GID index", index));
        if (workload.verb().fetches()) {
            settings.put("Outstand reads", tuning.readDepth());
        } else {
            settings.put("Max inline data", inline + "[B]");
        }
        settings.put("rdma_cm QPs", managed ? "ON" : "OFF");
        settings.put("Data path", dataPath);
        settings.put("Peer", peer);
        return settings;
    }
}
