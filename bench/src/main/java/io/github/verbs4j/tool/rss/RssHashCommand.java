package io.github.verbs4j.tool.rss;

import com.google.gson.JsonObject;
import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.rss.hash.Toeplitz;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.JsonDocument;
import io.github.verbs4j.tool.cli.Subcommand;
import io.github.verbs4j.tool.pcap.CaptureReader;
import io.github.verbs4j.tool.pcap.PassedOver;
import java.nio.file.Path;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "rss_hash",
        description = "Prints a flow's Toeplitz hash and its queue, or how a capture would spread. Needs no device.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j rss_hash 66.9.149.187:2794 161.142.100.80:1766 --queues 8",
            "  verbs4j rss_hash '[2001:db8::1]:80' '[2001:db8::2]:5000' --key \"$(ethtool -x eth0)\"",
            "  verbs4j rss_hash --pcap feed.pcapng --queues 8"
        })
public final class RssHashCommand extends Subcommand {
    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "SRC[:PORT]",
            description = "The source. IPv6 with a port is [addr]:port. tcpdump's addr.port works too.")
    private @Nullable String source;

    @Parameters(index = "1", arity = "0..1", paramLabel = "DST[:PORT]", description = "The destination.")
    private @Nullable String destination;

    @Option(names = "--pcap", paramLabel = "FILE", description = "In place of a flow: a pcap or pcapng file.")
    private @Nullable Path capture;

    @Mixin
    private final SteeringOptions steering = new SteeringOptions();

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    @Override
    public Integer call() throws InterruptedException {
        steering.disagreement().ifPresent(reason -> {
            throw new Failure("Cannot tell the queue: " + reason);
        });
        Toeplitz toeplitz = new Toeplitz(steering.key());
        RssTable table = steering.table(err());
        if (capture != null && source == null) {
            printSpread(capture, new CaptureSpread(toeplitz, table));
        } else if (capture == null && source != null && destination != null) {
            printFlow(Endpoint.parse(source), Endpoint.parse(destination), toeplitz, table);
        } else {
            throw new BadUsage("Give either a source and a destination, or --pcap.");
        }
        return 0;
    }

    private void printSpread(Path file, CaptureSpread spread) throws InterruptedException {
        PassedOver others = CaptureReader.read(file, spread);
        others.warning().ifPresent(this::warn);
        if (spread.cutInHeaders() > 0) {
            warn("the capture cut " + spread.cutInHeaders()
                    + " packets short within their headers, so their queues may be wrong. Capture with '-s 128'.");
        }
        if (json) {
            JsonDocument.print(spread.toJson(others.packets()), out());
        } else {
            out().print(spread.describe());
        }
    }

    private void printFlow(Endpoint from, Endpoint to, Toeplitz toeplitz, RssTable table) {
        boolean hasPorts = from.port().isPresent();
        BadUsage.unless(
                hasPorts == to.port().isPresent(),
                "Give a port for both ends or for neither, unlike " + from + " and " + to + ".");
        IpVersion version = IpVersion.of(from.address());
        BadUsage.unless(version == IpVersion.of(to.address()), "Both addresses must be IPv4, or both IPv6.");
        // TCP and UDP hash alike.
        int hash = toeplitz.hash(
                hasPorts
                        ? FlowKey.of(Protocol.TCP, from.socket(), to.socket())
                        : FlowKey.of(from.address(), to.address()));
        String digits = HexFormat.of().toHexDigits(hash);
        if (json) {
            JsonObject document = JsonDocument.begin("rss_hash", 1);
            document.add("source", toJson(from));
            document.add("destination", toJson(to));
            document.addProperty("hash", digits);
            document.addProperty("queue", table.queueFor(hash));
            document.addProperty("queues", table.queueCount());
            JsonDocument.print(document, out());
            return;
        }
        String hint = version == IpVersion.V6 ? " (a port is written [address]:port)" : "";
        out().println("hash " + digits);
        out().println("queue " + table.queueFor(hash) + " of " + table.queueCount());
        out().println("flow " + from + " to " + to + (hasPorts ? "" : ", with no ports" + hint));
    }

    private static JsonObject toJson(Endpoint end) {
        JsonObject object = new JsonObject();
        object.addProperty("address", end.address().getHostAddress());
        object.addProperty(
                "port", end.port().isPresent() ? Integer.valueOf(end.port().getAsInt()) : null);
        return object;
    }
}
