package io.github.verbs4j.tool.measure;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.Context;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.Connection;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Listener;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.tool.cli.Failure;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** Connects two queue pairs of one iWARP device, which only the connection manager can do, and only by IP address. */
final class SelfConnection {
    private SelfConnection() {}

    static void make(ConnectionManager manager, RcQueuePair one, RcQueuePair other) throws InterruptedException {
        CmOptions options = CmOptions.defaults();
        try (Listener listener = manager.listen(new InetSocketAddress(addressOf(manager, one.context()), 0));
                Route route = manager.resolve(listener.localAddress(), options)) {
            CompletableFuture<Connection> connected = route.connectAsync(one, options);
            listener.requests()
                    .await(Duration.ofSeconds(10))
                    .orElseThrow(() -> new Failure(one.context() + " could not connect to itself. Check the firewall."))
                    .accept(other, options);
            connected.get();
        } catch (ExecutionException e) {
            throw new Failure(String.valueOf(requireNonNullElse(e.getCause(), e).getMessage()), e);
        }
    }

    private static InetAddress addressOf(ConnectionManager manager, Context context) throws InterruptedException {
        for (InetAddress address : localAddresses()) {
            try (Route route = manager.resolve(new InetSocketAddress(address, 0), CmOptions.defaults())) {
                if (route.context().device().equals(context.device())) {
                    return address;
                }
            } catch (VerbsException noDevice) {
                // Most interfaces have none.
            }
        }
        throw new Failure(context + " has no IP address. Give its network interface one.");
    }

    private static List<InetAddress> localAddresses() {
        try {
            return NetworkInterface.networkInterfaces()
                    .flatMap(NetworkInterface::inetAddresses)
                    .filter(address -> !address.isLoopbackAddress() && !address.isLinkLocalAddress())
                    .toList();
        } catch (SocketException e) {
            throw new Failure("The network interfaces cannot be listed: " + e.getMessage(), e);
        }
    }
}
