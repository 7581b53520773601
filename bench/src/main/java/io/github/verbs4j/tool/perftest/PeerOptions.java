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
import io.github.verbs4j.tool.measure.Service;
import io.github.verbs4j.tool.measure.Workload;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The flags that say how to reach the other end. */
final class PeerOptions {
    private static final Duration RETRY_PAUSE = Duration.ofMillis(50);
    private static final long ACK_TIMEOUT_UNIT_NANOS = 4096;
    private static final int LONGEST_ACK_TIMEOUT = 31;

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

    @Option(
            names = {"-S", "--sl"},
            paramLabel = "LEVEL",
            description = "The service level (default: 0).")
    @Nullable
    Integer serviceLevel;

    @Option(
            names = {"-T", "--tos"},
            paramLabel = "VALUE",
            description = "The type of service, with -R.")
    @Nullable
    Integer typeOfService;

    @Option(
            names = {"-u", "--qp-timeout"},
            paramLabel = "N",
            description = "Send again after 4.096 us * 2^N with no acknowledgement (default: 14).")
    private int ackTimeout = 14;

    @Option(
            names = "--timeout",
            paramLabel = "SECONDS",
            description = "Give up on a peer that is silent for this long (default: 30).")
    private int timeout = 30;

    /** One try at connecting, which gives nothing if nobody listens yet. */
    interface Attempt<T> {
        Optional<T> run() throws InterruptedException;
    }

    void check(Workload workload, Consumer<String> warn) {
        BadUsage.unlessWithin("-p", port, 1, 65_535);
        BadUsage.unlessWithin("-x", requireNonNullElse(gidIndex, 0), 0, 255);
        BadUsage.unlessWithin("-S", requireNonNullElse(serviceLevel, 0), 0, 15);
        BadUsage.unlessWithin("-T", requireNonNullElse(typeOfService, 0), 0, 255);
        if (BadUsage.unlessWithin("-u", ackTimeout, 0, LONGEST_ACK_TIMEOUT) == 0) {
            warn.accept("-u 0, which never sends again, is run as -u " + LONGEST_ACK_TIMEOUT + ": after 2.4 hours.");
            ackTimeout = LONGEST_ACK_TIMEOUT;
        }
        BadUsage.unlessWithin("--timeout", timeout, 1, 1_000_000);
        BadUsage.unless(
                mtu == null || Arrays.stream(Mtu.values()).anyMatch(known -> mtu.equals(known.bytes())),
                "-m is 256, 512, 1024, 2048 or 4096.");
        BadUsage.unless(managed || typeOfService == null, "-T needs -R.");
        if (managed) {
            BadUsage.unless(workload.service() != Service.UC, "The connection manager has no UC, so leave out -R.");
            BadUsage.unless(
                    workload.service() != Service.UD || workload.queuePairs() == 1,
                    "With -R and -c UD there can be only one queue pair, so leave out -q.");
        }
    }

    boolean isClient() {
        return server != null;
    }

    Duration patience() {
        return Duration.ofSeconds(timeout);
    }

    Duration ackTimeout() {
        return Duration.ofNanos(ACK_TIMEOUT_UNIT_NANOS << ackTimeout);
    }

    Mtu mtu(Port local) {
        return mtu == null ? local.activeMtu() : local.activeMtu().min(Mtu.ofBytes(mtu));
    }

    GidEntry gid(Port local) {
        return gidIndex != null
                ? local.gid(gidIndex)
                : local.defaultGid()
                        .orElseThrow(() -> new Failure(local + " has no GID. Give its network interface an address."));
    }

    InetSocketAddress serverAddress() {
        InetSocketAddress address = new InetSocketAddress(requireNonNull(server), port);
        if (address.isUnresolved()) {
            throw new Failure("There is no host named '" + server + "'. Check the name, or give an IP address.");
        }
        return address;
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
                + timeout + " s. Start the server there, with the same -p, and " + (managed ? "with" : "without")
                + " -R."));
    }
}
