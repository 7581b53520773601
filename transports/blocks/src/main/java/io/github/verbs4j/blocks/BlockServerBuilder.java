package io.github.verbs4j.blocks;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.Context;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.blocks.internal.CallbackQueue;
import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.blocks.internal.server.CmEntrance;
import io.github.verbs4j.blocks.internal.server.Entrance;
import io.github.verbs4j.blocks.internal.server.SrdEntrance;
import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.cm.Route;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The options of a {@link BlockServer}, all of which have defaults that work. It is not for sharing. */
public final class BlockServerBuilder {
    private @Nullable ProtectionDomain domain;
    private @Nullable BiPredicate<InetSocketAddress, byte[]> admits;
    private CmOptions options = CmOptions.defaults();

    BlockServerBuilder() {}

    /**
     * Exports memory of this domain, which stays the caller's, and of which clients reach only what is exported. By
     * default the server opens a context of its own.
     */
    public BlockServerBuilder domain(ProtectionDomain given) {
        domain = requireNonNull(given, "domain");
        return this;
    }

    /**
     * Decides who connects and reaches the exports. By default that is whoever holds a ticket of this server. The rule
     * is given the client's address and its {@linkplain BlockClientBuilder#credential credential}, and again whenever
     * that client has to connect again. It may block. If it throws, the client is refused.
     */
    public BlockServerBuilder admit(BiPredicate<InetSocketAddress, byte[]> rule) {
        admits = requireNonNull(rule, "rule");
        return this;
    }

    /** The options of its connections, such as the traffic class. The private data is the server's own. */
    public BlockServerBuilder options(CmOptions value) {
        options = requireNonNull(value, "options");
        return this;
    }

    /**
     * Starts the server. Port 0 takes a free one. Unless it was given a domain, it serves from the device that has the
     * address, or for a wildcard address from the one that {@link Verbs#open()} picks. EFA has no addresses, so there
     * it listens on TCP at this one, and serves from that same device.
     */
    public BlockServer listen(InetSocketAddress address) throws InterruptedException {
        CallbackQueue.prepare();
        try (Undo undo = new Undo()) {
            List<Runnable> lastSteps = new ArrayList<>();
            ProtectionDomain chosen = domain;
            boolean meetsOnTcp = Rendezvous.isNeeded(chosen);
            boolean isWildcard = !address.isUnresolved() && address.getAddress().isAnyLocalAddress();
            if (chosen == null && (meetsOnTcp || isWildcard)) {
                Context context = undo.acquire(Verbs::open, Context::close);
                lastSteps.add(context::close);
                chosen = context.createProtectionDomain();
            }
            Entrance entrance;
            if (chosen != null && meetsOnTcp) {
                Rendezvous.requireReads(chosen.context());
                entrance = undo.acquire(() -> new SrdEntrance(address, options), Entrance::close);
            } else {
                ProtectionDomain[] known = Stream.ofNullable(chosen).toArray(ProtectionDomain[]::new);
                ConnectionManager manager = undo.acquire(() -> ConnectionManager.open(known), ConnectionManager::close);
                lastSteps.addFirst(manager::close);
                entrance = new CmEntrance(manager.listen(address, options), options);
                chosen = chosen == null ? domainOf(entrance.localAddress(), manager) : chosen;
            }
            ResourceGroup owner = undo.acquire(chosen::createResourceGroup, Resource::close);
            return undo.keep(new BlockServer(entrance, owner, admits, lastSteps));
        }
    }

    /** The kernel tells which device has an address only by resolving a route from it. */
    private ProtectionDomain domainOf(InetSocketAddress own, ConnectionManager manager) throws InterruptedException {
        try (Route route = manager.resolve(own, options.withSource(own.getAddress()))) {
            return route.domain();
        }
    }
}
