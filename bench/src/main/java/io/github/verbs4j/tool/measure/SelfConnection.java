package io.github.verbs4j.tool.measure;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.GidEntry;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.address.Transport;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.tool.cli.Failure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** Connects two queue pairs of one Ethernet port through the connection manager, which on iWARP is the only way. */
public final class SelfConnection {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final String ETHERNET_TYPE = "1";

    private SelfConnection() {}

    public static void make(ConnectionManager manager, RcQueuePair one, RcQueuePair other) throws InterruptedException {
        CmOptions options = CmOptions.defaults().withTimeout(PATIENCE);
        InetAddress address = addressOf(manager, one)
                .orElseThrow(() -> new Failure(one.context() + " has no IP address. Give its network interface one."));
        try (Listener listener = manager.listen(new InetSocketAddress(address, 0));
                Route route = manager.resolve(listener.localAddress(), options)) {
            CompletableFuture<Connection> connected = route.connectAsync(one, options);
            listener.requests()
                    .await(PATIENCE)
                    .orElseThrow(() -> new Failure(one.context() + " could not connect to itself. Check the firewall."))
                    .accept(other, options);
            connected.get();
        } catch (ExecutionException e) {
            throw new Failure(String.valueOf(requireNonNullElse(e.getCause(), e).getMessage()), e);
        }
    }

    /** An address of this host by which the connection manager reaches the port of {@code pair}. */
    public static Optional<InetAddress> addressOf(ConnectionManager manager, RcQueuePair pair)
            throws InterruptedException {
        for (InetAddress address : candidates(pair)) {
            try (Route route = manager.resolve(
                    new InetSocketAddress(address, 0), CmOptions.defaults().withSource(address))) {
                if (route.context().device().equals(pair.context().device()) && route.devicePort() == pair.port()) {
                    return Optional.of(address);
                }
            } catch (VerbsException noDevice) {
                // Most interfaces have none.
            }
        }
        return Optional.empty();
    }

    /** A RoCE GID is an IP address, but iWARP's is a MAC address. */
    private static List<InetAddress> candidates(RcQueuePair pair) {
        if (pair.transport() != Transport.IWARP) {
            return pair.context().port(pair.port()).gids().stream()
                    .map(GidEntry::gid)
                    .filter(gid -> !gid.isLinkLocal())
                    .map(gid -> gid.toInetAddress())
                    .distinct()
                    .toList();
        }
        try {
            return NetworkInterface.networkInterfaces()
                    .filter(SelfConnection::isEthernet)
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(address -> !address.isLinkLocalAddress())
                    .toList();
        } catch (SocketException e) {
            throw new Failure("The network interfaces cannot be listed: " + e.getMessage(), e);
        }
    }

    /** Resolving an address of IPoIB would send a query to the subnet manager. */
    private static boolean isEthernet(NetworkInterface link) {
        try {
            return Files.readString(Path.of("/sys/class/net", link.getName(), "type"))
                    .strip()
                    .equals(ETHERNET_TYPE);
        } catch (IOException gone) {
            return false;
        }
    }
}
