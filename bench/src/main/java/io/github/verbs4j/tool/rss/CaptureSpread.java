package io.github.verbs4j.tool.rss;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.github.verbs4j.rss.frame.FrameView;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.rss.hash.Toeplitz;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.pcap.CaptureReader;
import io.github.verbs4j.tool.pcap.CapturedFrame;
import java.util.Locale;
import java.util.stream.LongStream;

/** Counts the packets of a capture by the queue that each would go to. */
final class CaptureSpread implements CaptureReader.Handler {
    private final Toeplitz toeplitz;
    private final RssTable table;
    private final FrameView view = new FrameView();
    private final long[] packets;
    private final long[] bytes;
    private long notIp;
    private long withoutPorts;

    /** Packets whose addresses or ports the capture left out, so that their queue is a guess. */
    private long cutInHeaders;

    CaptureSpread(Toeplitz toeplitz, RssTable table) {
        this.toeplitz = toeplitz;
        this.table = table;
        packets = new long[table.queueCount()];
        bytes = new long[table.queueCount()];
    }

    @Override
    public boolean onFrame(CapturedFrame frame) {
        view.wrap(frame.memory(), frame.offset(), frame.length());
        int queue = table.queueFor(toeplitz.hash(view));
        packets[queue]++;
        bytes[queue] += frame.length() + frame.missing();
        boolean ip = view.isIpv4() || view.isIpv6();
        boolean hadPorts = (view.protocol() == 6 || view.protocol() == 17) && !view.isFragment();
        if (frame.missing() > 0 && view.isTruncated() && (!ip || (hadPorts && !view.hasPorts()))) {
            cutInHeaders++;
        } else if (!ip) {
            notIp++;
        } else if (!Toeplitz.hashesPortsOf(view)) {
            withoutPorts++;
        }
        return true;
    }

    long cutInHeaders() {
        return cutInHeaders;
    }

    String describe() {
        long total = LongStream.of(packets).sum();
        long most = LongStream.of(packets).max().orElseThrow();
        StringBuilder text = new StringBuilder(String.format(
                Locale.ROOT,
                "packets  %d, of which %d are hashed without ports, and %d are not IP and go to queue %d%n%n",
                total,
                withoutPorts,
                notIp,
                table.queueFor(0)));
        for (int queue = 0; queue < packets.length; queue++) {
            text.append(Spread.bar(queue, packets[queue], most, total)).append(System.lineSeparator());
        }
        return text.toString();
    }

    JsonObject toJson(long passedOver) {
        JsonObject document = JsonDocument.begin("rss_spread", 1);
        document.addProperty("packets", LongStream.of(packets).sum());
        document.addProperty("without_ports", withoutPorts);
        document.addProperty("not_ip", notIp);
        document.addProperty("cut_in_headers", cutInHeaders);
        document.addProperty("passed_over", passedOver);
        JsonArray queues = new JsonArray();
        for (int queue = 0; queue < packets.length; queue++) {
            JsonObject row = new JsonObject();
            row.addProperty("packets", packets[queue]);
            row.addProperty("bytes", bytes[queue]);
            queues.add(row);
        }
        document.add("queues", queues);
        return document;
    }
}
