package io.github.verbs4j.tool.report;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.tool.measure.Site;
import io.github.verbs4j.tool.measure.Tuning;
import io.github.verbs4j.tool.measure.Workload;
import java.util.LinkedHashMap;
import java.util.Map;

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
        int gidIndex,
        Transport transport,
        int mtu,
        DataPath dataPath,
        boolean client,
        boolean managed,
        String peer) {

    public Setup(
            Workload workload,
            Tuning tuning,
            Site site,
            DataPath dataPath,
            boolean client,
            boolean managed,
            String peer) {
        this(
                workload,
                tuning,
                site.context().device().name(),
                site.port().number(),
                site.gid().index(),
                site.gid().transport(),
                site.mtu().bytes(),
                dataPath,
                client,
                managed,
                peer);
    }

    /** The heading that perftest gives the test. */
    String title() {
        String verb = switch (workload.verb()) {
            case SEND -> "Send";
            case WRITE -> "RDMA_Write";
            case READ -> "RDMA_Read";
            case ATOMIC -> "Atomic " + workload.atomic();
        };
        return verb
                + (workload.duplex() ? " Bidirectional" : "")
                + (tuning.postList() > 1 ? " Post List" : "")
                + (workload.benchmark().isLatency() ? " Latency Test" : " BW Test");
    }

    /** The settings that apply, under perftest's labels where it has them. */
    Map<String, Object> settings(int inline) {
        Map<String, Object> settings = new LinkedHashMap<>();
        settings.put("Device", device);
        settings.put("Transport type", transport);
        settings.put("Number of qps", workload.queuePairs());
        settings.put("Connection type", workload.service());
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
        settings.put("GID index", gidIndex);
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
