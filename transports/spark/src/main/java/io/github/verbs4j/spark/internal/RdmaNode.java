package io.github.verbs4j.spark.internal;

import io.github.verbs4j.Context;
import io.github.verbs4j.Device;
import io.github.verbs4j.Port;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.blocks.BlockClient;
import io.github.verbs4j.blocks.BlockClientBuilder;
import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.BlockServerBuilder;
import io.github.verbs4j.blocks.ClusterBlockClient;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Sizes;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.spark.SparkEnv;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.jspecify.annotations.Nullable;

/** What an executor has on its device: the exports of its map outputs, and one client for all its peers'. */
final class RdmaNode implements AutoCloseable {
    /**
     * Spark limits the bytes in flight itself. So large a window moves blocks in pieces of 4 MiB, and it is waking up
     * for each piece that costs a reader CPU.
     */
    private static final long WINDOW = 64 << 20;

    final Arrivals arrivals;
    final Peers peers;

    private final InetAddress address;

    /** Only if the settings name a device that no address leads to. */
    private final @Nullable Context named;

    private final MapOutputs outputs;
    private final ShuffleExports exports;
    private final long pinnedBytes;
    private final ClusterBlockClient cluster;
    private final TicketTransport transport;

    RdmaNode(SparkEnv env, IndexShuffleBlockResolver files, Settings settings, Directory.Client directory)
            throws IOException, InterruptedException {
        String host = env.blockManager().blockManagerId().host();
        Optional<InetAddress> own = chooseAddress(settings.device(), InetAddress.getByName(host));
        address = own.orElse(InetAddress.getByName(host));
        outputs = new MapOutputs(files);
        try (Undo undo = new Undo()) {
            long half = settings.pinnedBytes() / 2;
            BlockClientBuilder client = BlockClient.builder().budget(half).window(WINDOW);
            BlockServerBuilder server = BlockServer.builder();
            named = own.isPresent() || settings.device().isEmpty() ? null : Verbs.open(settings.device());
            if (named != null) {
                undo.add(named::close);
                client.domain(named.createProtectionDomain());
                server.domain(named.createProtectionDomain());
            }
            cluster = client.openCluster(address);
            undo.add(cluster::close);
            // If the client has had to keep to half the locked-memory limit, the exports get a quarter.
            long reading = cluster.allocator().budget();
            long serving = reading < half ? reading / 2 : half;
            pinnedBytes = reading + serving;
            exports = new ShuffleExports(server, address, serving);
            undo.add(exports::close);
            transport = new TicketTransport(env, host, settings.port(), new TicketService(outputs, exports));
            undo.add(transport::close);
            arrivals = new Arrivals(cluster, transport.conf);
            directory.register(env.executorId(), transport.port());
            peers = undo.keep(new Peers(directory, transport));
        }
    }

    /**
     * A host's name often leads to another interface than its RDMA adapter. It is empty on EFA, which has no address of
     * its own.
     */
    private static Optional<InetAddress> chooseAddress(String deviceName, InetAddress host) throws IOException {
        List<InetAddress> found = new ArrayList<>();
        // Where there is no device at all, opening the default one says why.
        try (Context named = deviceName.isEmpty() ? Verbs.open() : Verbs.open(deviceName)) {
            List<Device> candidates = deviceName.isEmpty() ? Verbs.devices() : List.of(named.device());
            if (candidates.stream().noneMatch(Device::hasConnectionManager)) {
                return Optional.empty();
            }
            found.addAll(addressesOf(named));
        }
        for (Device other : deviceName.isEmpty() ? Verbs.devices() : List.<Device>of()) {
            try (Context context = other.open()) {
                found.addAll(addressesOf(context));
            } catch (VerbsException unusable) {
                ExecutorShuffle.LOG.debug("Cannot use {}", other, unusable);
            }
        }
        return Optional.of(found.stream()
                .min(Comparator.comparing((InetAddress own) -> !own.equals(host))
                        .thenComparing(own -> !(own instanceof Inet4Address)))
                .orElseThrow(() ->
                        new IOException("No RDMA port is active and has an IP address. `verbs4j doctor` tells more.")));
    }

    private static List<InetAddress> addressesOf(Context context) {
        return context.ports().stream()
                .filter(Port::isActive)
                .flatMap(port -> port.ipAddresses().stream())
                .filter(address -> !address.isLinkLocalAddress() && !address.isLoopbackAddress())
                .toList();
    }

    void remove(int shuffle) {
        outputs.remove(shuffle);
        exports.remove(shuffle);
    }

    @Override
    public void close() {
        try (Context _ = named;
                ClusterBlockClient _ = cluster;
                ShuffleExports _ = exports) {
            transport.close();
        }
    }

    @Override
    public String toString() {
        return address.getHostAddress() + ", and pins at most " + Sizes.format(pinnedBytes) + " for blocks";
    }
}
