package io.github.verbs4j.tool.perftest;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.GidEntry;
import io.github.verbs4j.Port;
import io.github.verbs4j.address.Mtu;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.ByteSize;
import io.github.verbs4j.tool.cli.DeviceOptions;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.measure.MessageKind;
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Workload;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The flags that say how to reach the other end. */
final class PeerOptions {
    private static final Duration RETRY_PAUSE = Duration.ofMillis(50);

    @Parameters(arity = "0..1", paramLabel = "SERVER", description = "The server's address. Without it, be the server.")
    private @Nullable String server;

    @Option(
            names = {"-p", "--port"},
            paramLabel = "PORT",
            description = "The server's port (default: 18515).")
    int port = 18_515;

    @Mixin
    DeviceOptions device = new DeviceOptions();

    @Option(
            names = {"-x", "--gid-index"},
            paramLabel = "INDEX",
            description = "The source GID (default: RoCE v2, IPv4 and in the peer's subnet where there is one).")
    @Nullable
    Integer gidIndex;

    @Option(
            names = {"-m", "--mtu"},
            paramLabel = "BYTES",
            converter = ByteSize.class,
            description = "The largest path MTU, from 256 to 4096 (default: the port's).")
    private @Nullable Integer mtu;

    @Option(
            names = {"-R", "--rdma_cm"},
            description = "Connect through the connection manager, with no TCP.")
    boolean managed;

    @Option(names = "--ipv6", description = "Use an IPv6 GID.")
    private boolean ipv6Gid;

    @Option(names = "--ipv6-addr", description = "Reach the server by IPv6.")
    private boolean ipv6Address;

    // perftest 4.5 has the second name.
    @Option(
            names = {"--bind_source_ip", "--source_ip"},
            paramLabel = "IP",
            description = "The address to call from, or to listen at.")
    private @Nullable String source;

    private final Supplier<Duration> patience;

    PeerOptions(Supplier<Duration> patience) {
        this.patience = patience;
    }

    /** One try at connecting, which gives nothing if nobody listens yet. */
    interface Attempt<T> {
        Optional<T> run() throws InterruptedException;
    }

    void check(Workload workload) {
        BadUsage.unlessWithin("-p", port, 1, 65_535);
        BadUsage.unlessWithin("-x", requireNonNullElse(gidIndex, 0), 0, 255);
        BadUsage.unless(
                mtu == null || Arrays.stream(Mtu.values()).anyMatch(known -> mtu.equals(known.bytes())),
                "-m is 256, 512, 1024, 2048 or 4096.");
        if (managed) {
            BadUsage.unless(
                    workload.service() == Service.RC || workload.service() == Service.UD,
                    "The connection manager connects no " + workload.service() + ", so leave out -R.");
            BadUsage.unless(
                    workload.messageKind() != MessageKind.MULTICAST, "-g joins its group by hand, so leave out -R.");
            BadUsage.unless(
                    workload.service() != Service.UD || workload.queuePairs() == 1,
                    "With -R and -c UD there can be only one queue pair, so leave out -q.");
        }
    }

    boolean isClient() {
        return server != null;
    }

    Duration patience() {
        return patience.get();
    }

    Mtu mtu(Port local) {
        return mtu == null ? local.activeMtu() : local.activeMtu().min(Mtu.ofBytes(mtu));
    }

    /** The source GID, which for multicast must be of the group's IP version. */
    GidEntry gid(Port local, Optional<InetAddress> group) {
        if (gidIndex != null) {
            return local.gid(gidIndex);
        }
        GidEntry usual = local.defaultGid()
                .orElseThrow(() -> new Failure(local + " has no GID. Give its network interface an address."));
        boolean ipv4 = group.map(address -> address instanceof Inet4Address)
                .orElse(!ipv6Gid && usual.gid().isIpv4());
        if (ipv4 == usual.gid().isIpv4()) {
            return usual;
        }
        return local.gids().stream()
                .filter(entry ->
                        entry.transport() == usual.transport() && entry.gid().isIpv4() == ipv4)
                .min(Comparator.comparing(entry -> entry.gid().isLinkLocal()))
                .orElseThrow(() -> new Failure(local + " has no " + (ipv4 ? "IPv4" : "IPv6")
                        + " GID. Give its network interface such an address."));
    }

    Optional<InetAddress> source() {
        return Optional.ofNullable(source).map(this::resolve);
    }

    /** Where a server listens. */
    InetSocketAddress localAddress() {
        return new InetSocketAddress(source().orElse(InetAddress.ofLiteral(ipv6Address ? "::" : "0.0.0.0")), port);
    }

    InetSocketAddress serverAddress() {
        return new InetSocketAddress(resolve(requireNonNull(server)), port);
    }

    private InetAddress resolve(String host) {
        try {
            return Stream.of(InetAddress.getAllByName(host))
                    .filter(address -> !ipv6Address || address instanceof Inet6Address)
                    .findFirst()
                    .orElseThrow(() -> new Failure("'" + host + "' has no IPv6 address. Leave out --ipv6-addr."));
        } catch (UnknownHostException e) {
            throw new Failure("There is no host named '" + host + "'. Check the name, or give an IP address.", e);
        }
    }

    /** Keeps trying, so that the two ends can be started together. */
    <T> T reach(Attempt<T> attempt) throws InterruptedException {
        long deadline = System.nanoTime() + patience().toNanos();
        Optional<T> outcome = attempt.run();
        while (outcome.isEmpty() && System.nanoTime() - deadline < 0) {
            Thread.sleep(RETRY_PAUSE);
            outcome = attempt.run();
        }
        return outcome.orElseThrow(() -> new Failure("Nobody listened on port " + port + " of " + server + " for "
                + patience().toSeconds() + " s. Start the server there, with the same -p, and "
                + (managed ? "with" : "without")
                + " -R."));
    }
}
