package io.github.verbs4j.tool.perftest;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.measure.Workload;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The flags that say what a raw Ethernet test's frames hold. perftest has two sets: one names the server's and the
 * client's addresses, the other this end's and the peer's.
 */
final class FrameOptions {
    private static final int MAX_16_BITS = 0xffff;

    @Option(
            names = {"-Z", "--server"},
            description = "Be the end that receives. Start it first.")
    private boolean server;

    @Option(
            names = {"-P", "--client"},
            description = "Be the end that sends.")
    private boolean client;

    @Option(
            names = {"-B", "--source_mac", "--local_mac"},
            paramLabel = "MAC",
            description = "This end's address (default: the port's).")
    private @Nullable String ownMac;

    @Option(
            names = {"-E", "--dest_mac", "--remote_mac"},
            paramLabel = "MAC",
            description = "The peer's address.")
    private @Nullable String peerMac;

    @Option(
            names = {"-J", "--dest_ip"},
            paramLabel = "IP",
            description = "The server's IP address.")
    private @Nullable String serverIp;

    @Option(
            names = {"-j", "--source_ip"},
            paramLabel = "IP",
            description = "The client's.")
    private @Nullable String clientIp;

    @Option(
            names = {"-K", "--dest_port"},
            paramLabel = "PORT",
            description = "The server's UDP or TCP port.")
    private @Nullable Integer serverPort;

    @Option(
            names = {"-k", "--source_port"},
            paramLabel = "PORT",
            description = "The client's.")
    private @Nullable Integer clientPort;

    @Option(names = "--local_ip", paramLabel = "IP", description = "This end's IP address.")
    private @Nullable String ownIp;

    @Option(names = "--remote_ip", paramLabel = "IP", description = "The peer's.")
    private @Nullable String peerIp;

    @Option(names = "--local_port", paramLabel = "PORT", description = "This end's UDP or TCP port.")
    private @Nullable Integer ownPort;

    @Option(names = "--remote_port", paramLabel = "PORT", description = "The peer's.")
    private @Nullable Integer peerPort;

    @Option(names = "--tcp", description = "Give the ports a TCP header, not UDP.")
    private boolean tcp;

    @Option(names = "--raw_ipv6", description = "The addresses are IPv6, which they also show by themselves.")
    boolean ipv6;

    @Option(
            names = {"-Y", "--ethertype"},
            paramLabel = "TYPE",
            description = "The EtherType (default: IP's, or else the length).")
    private @Nullable Integer etherType;

    @Option(names = "--vlan_en", description = "Add a tag for VLAN 1.")
    private boolean vlan;

    @Option(names = "--vlan_pcp", paramLabel = "PRIORITY", description = "Its priority, or 8 for another in each flow.")
    private @Nullable Integer priority;

    @Option(
            names = {"-T", "--tos"},
            paramLabel = "VALUE",
            description = "The type of service (default: 0).")
    private int typeOfService;

    @Option(
            names = {"-L", "--hop_limit"},
            paramLabel = "HOPS",
            description = "The time to live (default: 64).")
    private int hopLimit = 64;

    @Option(names = "--flow_label", paramLabel = "LABEL", description = "IPv6's flow label (default: 0).")
    private int flowLabel;

    @Option(
            names = "--flows",
            paramLabel = "COUNT",
            description = "Send so many flows, each with both ports one higher (default: 1).")
    int flows = 1;

    @Option(names = "--flows_burst", paramLabel = "COUNT", description = "Frames of each flow in a row (default: 1).")
    int run = 1;

    @Option(names = "--promiscuous", description = "Take every frame that reaches the port, from the host too.")
    boolean promiscuous;

    boolean isClient() {
        return client;
    }

    /** Refuses flags that do not make {@code count} different flows for this test. */
    void check(Workload workload, int count) {
        BadUsage.unless(
                client != server
                        || (!client
                                && !workload.benchmark().isPingPong()
                                && workload.benchmark().isLatency()),
                "Give one of --client and --server.");
        BadUsage.unless(peerMac != null || !workload.posts(client), "Give the peer's MAC address with -E.");
        BadUsage.unlessWithin("-Y", requireNonNullElse(etherType, 0), 0, MAX_16_BITS);
        BadUsage.unlessWithin("--vlan_pcp", requireNonNullElse(priority, 0), 0, FrameHeader.EACH_PRIORITY);
        BadUsage.unlessWithin("-T", typeOfService, 0, 255);
        BadUsage.unlessWithin("-L", hopLimit, 0, 255);
        BadUsage.unlessWithin("--flow_label", flowLabel, 0, 0xfffff);
        BadUsage.unlessWithin("--flows", flows, 1, MAX_16_BITS);
        BadUsage.unlessWithin("--flows_burst", run, 1, Integer.MAX_VALUE);
        FrameHeader header = header(new MacAddress(0));
        BadUsage.unless(
                header.hasPorts() || (count == 1 && !tcp), "Flows and --tcp need ports. Give -J, -j, -K and -k.");
        BadUsage.unless(
                header.highestPort() + count - 1L <= MAX_16_BITS,
                count + " flows would take a port above " + MAX_16_BITS + ".");
    }

    /** With {@code ofPort} as this end's address, unless a flag gives another. */
    FrameHeader header(MacAddress ofPort) {
        FrameHeader.End own = end(
                ownMac == null ? ofPort : mac("-B", ownMac),
                either(ownIp, client ? clientIp : serverIp),
                either(ownPort, client ? clientPort : serverPort));
        FrameHeader.End peer = end(
                peerMac == null ? new MacAddress(0) : mac("-E", peerMac),
                either(peerIp, client ? serverIp : clientIp),
                either(peerPort, client ? serverPort : clientPort));
        int tag = priority != null ? priority : vlan ? 0 : FrameHeader.UNTAGGED;
        return new FrameHeader(
                own, peer, tcp ? Protocol.TCP : Protocol.UDP, etherType, tag, typeOfService, hopLimit, flowLabel);
    }

    private static <T> @Nullable T either(@Nullable T bySide, @Nullable T byRole) {
        BadUsage.unless(
                bySide == null || byRole == null,
                "Give -J, -j, -K and -k, or the --local and --remote flags, not both.");
        return bySide == null ? byRole : bySide;
    }

    private static FrameHeader.End end(MacAddress mac, @Nullable String ip, @Nullable Integer port) {
        try {
            return new FrameHeader.End(
                    mac,
                    ip == null ? null : InetAddress.ofLiteral(ip),
                    port == null ? null : BadUsage.unlessWithin("A port", port, 0, MAX_16_BITS));
        } catch (IllegalArgumentException e) {
            throw new BadUsage("'" + ip + "' is not an IP address.");
        }
    }

    private static MacAddress mac(String flag, String text) {
        try {
            return MacAddress.parse(text);
        } catch (IllegalArgumentException e) {
            throw new BadUsage(flag + " takes an address such as 02:00:00:00:00:01, not '" + text + "'.");
        }
    }
}
