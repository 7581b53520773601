package io.github.verbs4j.junit;

import io.github.verbs4j.Context;
import io.github.verbs4j.DomainResource;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.internal.tracking.Roots;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;

/**
 * What one test, or one class, has been lent. JUnit closes it last of all, after any {@code @AutoClose} field. It is a
 * {@code CloseableResource} too, since JUnit can be told not to close what is only {@link AutoCloseable}.
 */
@SuppressWarnings("deprecation")
final class Lease implements AutoCloseable, ExtensionContext.Store.CloseableResource {
    /** Makes something to lend, for a method's {@code index}th parameter of its type. */
    interface Maker {
        Object make(Lease lease, int index) throws Exception;
    }

    private record Parameter(Class<?> type, int index) {}

    private final Context context;
    private final Consumer<List<String>> onLeaks;
    private final Map<Parameter, Object> lent = new HashMap<>();

    /** The context and the manager, whose holdings are the test's to close. */
    private final List<Roots.Root> roots = new ArrayList<>();

    /** Closes what was lent, before what the test has left open is looked for. */
    private final Undo takeBack = new Undo();

    /** These are closed later, since the test may have left subscriptions to them. */
    private final List<RcQueuePair> queuePairs = new ArrayList<>();

    private @Nullable ProtectionDomain domain;
    private @Nullable ConnectionManager manager;

    Lease(Supplier<Context> device, Consumer<List<String>> onLeaks) {
        this.onLeaks = onLeaks;
        context = openRoot(device);
    }

    private <T> T openRoot(Supplier<T> opening) {
        Consumer<Roots.Root> former = Roots.watch(roots::add);
        try {
            return opening.get();
        } finally {
            Roots.watch(former);
        }
    }

    Context context() {
        return context;
    }

    synchronized ProtectionDomain domain() {
        if (domain == null) {
            domain = context.createProtectionDomain();
        }
        return domain;
    }

    synchronized ConnectionManager manager() {
        if (manager == null) {
            manager = openRoot(() -> ConnectionManager.open(domain()));
        }
        return manager;
    }

    /** Any free port, at the address of the device that is likeliest to work: IPv4, and else one that is routable. */
    InetSocketAddress anyPort() {
        InetAddress address = context.defaultPort().ipAddresses().stream()
                .min(Comparator.comparing((InetAddress own) -> !(own instanceof Inet4Address))
                        .thenComparing(InetAddress::isLinkLocalAddress))
                .orElseThrow(() -> new ParameterResolutionException(
                        context + " has no IP address to listen on. Give its network interface one."));
        return new InetSocketAddress(address, 0);
    }

    /** The object for a method's {@code index}th parameter of a type, which other methods of the test share. */
    synchronized Object lend(Class<?> type, int index, Maker maker) throws Exception {
        Parameter parameter = new Parameter(type, index);
        Object value = lent.get(parameter);
        if (value == null) {
            value = maker.make(this, index);
            lent.put(parameter, value);
        }
        return value;
    }

    /** For a {@link Maker}: has {@code part} closed when the test is over, newest first. */
    <T extends AutoCloseable> T takeBack(T part) {
        takeBack.add(() -> close(part));
        return part;
    }

    /** For a {@link Maker}: a default queue pair, which is closed when the test is over. */
    RcQueuePair queuePair() {
        queuePairs.add(domain().rcQueuePair().create());
        return queuePairs.getLast();
    }

    @Override
    public synchronized void close() {
        try (context;
                ConnectionManager _ = manager) {
            List<String> leaks = new ArrayList<>();
            takeBack.close();
            // The manager goes first, since its connections use queue pairs of the context.
            for (Roots.Root root : roots.reversed()) {
                closeHoldings(root, leaks);
            }
            queuePairs.forEach(Resource::close);
            closeResources(leaks);
            onLeaks.accept(leaks);
        }
    }

    private static void closeHoldings(Roots.Root root, List<String> leaks) {
        for (AutoCloseable held : root.holdings().get()) {
            leaks.add(held.toString());
            close(held);
        }
    }

    /** Owners go first, so that what closes with them, such as a queue pair's own completion queues, is not named. */
    private void closeResources(List<String> leaks) {
        List<Resource> open = new ArrayList<>(context.liveResources().reversed());
        open.remove(domain);
        open.sort(Comparator.comparing((Resource resource) -> !(resource instanceof ResourceGroup))
                .thenComparing(resource -> !(resource instanceof DomainResource)));
        for (Resource resource : open) {
            if (resource.isOpen()) {
                leaks.add(resource.toString());
                resource.close();
            }
        }
    }

    private static void close(AutoCloseable part) {
        try {
            part.close();
        } catch (Exception e) {
            throw new IllegalStateException("Closing " + part + " failed", e);
        }
    }
}
