package io.github.verbs4j.tool.rss;

import io.github.verbs4j.flow.IpVersion;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.hash.FlowKey;
import io.github.verbs4j.rss.hash.RssTable;
import io.github.verbs4j.rss.hash.Toeplitz;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.Subcommand;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "rss_hash",
        description = "Prints a flow's Toeplitz hash and its queue. Needs no device.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j rss_hash 66.9.149.187:2794 161.142.100.80:1766 --queues 8",
            "  verbs4j rss_hash '[2001:db8::1]:80' '[2001:db8::2]:5000' --key \"$(ethtool -x eth0)\""
        })
public final class RssHashCommand extends Subcommand {
    private static final Pattern WITH_PORT = Pattern.compile("(\\[.*]|[^:]*):(\\d{1,5})");

    @Parameters(index = "0", paramLabel = "SRC[:PORT]", description = "The source. IPv6 with a port is [addr]:port.")
    private String source = "";

    @Parameters(index = "1", paramLabel = "DST[:PORT]", description = "The destination.")
    private String destination = "";

    @Mixin
    private final SteeringOptions steering = new SteeringOptions();

    private record End(InetAddress address, OptionalInt port) {
        static End parse(String text) {
            Matcher parts = WITH_PORT.matcher(text.strip());
            boolean hasPort = parts.matches();
            String host = hasPort ? parts.group(1) : text.strip();
            try {
                // Java would also take 1 or 10.1 for an address, which here can only be a slip.
                if (!host.contains(":") && !host.matches("\\d+(\\.\\d+){3}")) {
                    throw new IllegalArgumentException();
                }
                return new End(
                        InetAddress.ofLiteral(host),
                        hasPort
                                ? OptionalInt.of(
                                        BadUsage.unlessWithin("A port", Integer.parseInt(parts.group(2)), 0, 0xffff))
                                : OptionalInt.empty());
            } catch (IllegalArgumentException e) {
                throw new BadUsage("'" + text
                        + "' is not an address such as 192.0.2.1, 192.0.2.1:80, 2001:db8::1 or [2001:db8::1]:80.");
            }
        }

        InetSocketAddress socket() {
            return new InetSocketAddress(address, port.orElseThrow());
        }
    }

    @Override
    public Integer call() {
        End from = End.parse(source);
        End to = End.parse(destination);
        BadUsage.unless(from.port().isPresent() == to.port().isPresent(), "Give a port for both ends or for neither.");
        BadUsage.unless(
                IpVersion.of(from.address()) == IpVersion.of(to.address()),
                "Both addresses must be IPv4, or both IPv6.");
        // TCP and UDP hash alike.
        FlowKey flow = from.port().isPresent()
                ? FlowKey.of(Protocol.TCP, from.socket(), to.socket())
                : FlowKey.of(from.address(), to.address());
        int hash = new Toeplitz(steering.key()).hash(flow);
        RssTable table = steering.table();
        out().println("hash " + HexFormat.of().toHexDigits(hash));
        out().println("queue " + table.queueFor(hash) + " of " + table.queueCount());
        return 0;
    }
}
