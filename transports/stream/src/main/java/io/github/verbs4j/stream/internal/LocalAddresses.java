package io.github.verbs4j.stream.internal;

import io.github.verbs4j.Context;
import io.github.verbs4j.Device;
import io.github.verbs4j.Port;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Errno;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;

/**
 * Finds the IP addresses of this host's active RDMA ports. Opening a device takes milliseconds and asking it
 * microseconds, so the devices stay open for as long as the {@link Lease}'s connection manager.
 */
final class LocalAddresses {
    /** How long an answer is given again, so that a storm of connects does not ask the devices for each. */
    private static final long FRESH_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private static final Map<String, Context> CONTEXTS = new HashMap<>();
    private static List<InetAddress> last = List.of();
    private static long lastNanos = System.nanoTime() - FRESH_NANOS;

    private LocalAddresses() {}

    /** Link-local ones are left out, since a peer would not know their scope. */
    static synchronized List<InetAddress> current() {
        if (System.nanoTime() - lastNanos >= FRESH_NANOS) {
            lookAgain();
        }
        return last;
    }

    private static void lookAgain() {
        last = Verbs.devices().stream()
                .flatMap(device -> of(device).stream())
                .filter(address -> !address.isLinkLocalAddress() && !address.isLoopbackAddress())
                .distinct()
                .toList();
        lastNanos = System.nanoTime();
    }

    /** As {@link #current}, but it looks afresh, and throws why if a connection could not be made. */
    static synchronized List<InetAddress> require() {
        lookAgain();
        if (last.isEmpty()) {
            throw new VerbsException(
                    "ibv_query_port",
                    Errno.ENETDOWN.value(),
                    "No RDMA port is active and has an IP address. `verbs4j doctor` tells more.");
        }
        try (ProtectionDomain domain = CONTEXTS.values().iterator().next().createProtectionDomain()) {
            domain.allocate(LockedMemory.smallestStream()).close();
            return last;
        } catch (VerbsException failure) {
            throw new VerbsException(
                    failure.verb(), failure.errno(), "RDMA is there, but " + SocketErrors.explain(failure));
        }
    }

    /** A test framework reports what a test's thread opens and leaves open. This is no test's to close. */
    private static Context open(String name) {
        try {
            return CompletableFuture.supplyAsync(
                            () -> Verbs.open(name), task -> Background.onOwnThread("verbs4j-open", task))
                    .join();
        } catch (CompletionException wrapped) {
            throw wrapped.getCause() instanceof RuntimeException failure ? failure : wrapped;
        }
    }

    private static List<InetAddress> of(Device device) {
        try {
            return CONTEXTS.computeIfAbsent(device.name(), LocalAddresses::open).ports().stream()
                    .filter(Port::isActive)
                    .flatMap(port -> port.ipAddresses().stream())
                    .toList();
        } catch (VerbsException | ResourceClosedException unusable) {
            // A device that has been reset must be opened again.
            Context stale = CONTEXTS.remove(device.name());
            if (stale == null) {
                return List.of();
            }
            stale.close();
            return of(device);
        }
    }

    static synchronized void close() {
        CONTEXTS.values().forEach(Context::close);
        CONTEXTS.clear();
        lastNanos = System.nanoTime() - FRESH_NANOS;
    }
}
