package io.github.verbs4j.blocks.internal.server;

import io.github.verbs4j.Access;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.QueuePair;
import io.github.verbs4j.Resource;
import io.github.verbs4j.ResourceGroup;
import io.github.verbs4j.blocks.internal.Counters;
import io.github.verbs4j.blocks.internal.protocol.Handshake;
import io.github.verbs4j.blocks.internal.protocol.Rendezvous;
import io.github.verbs4j.blocks.internal.protocol.SessionPage;
import io.github.verbs4j.blocks.internal.protocol.Stamp;
import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Failures;
import io.github.verbs4j.internal.support.Undo;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A server's connections. Keys can be guessed, so what a client reaches is decided by the protection domain of its
 * queue pair. One that holds a ticket, or that the rule admits, gets the domain of the exports. Any other gets a domain
 * that holds only its own heartbeat, and connects again when it has a ticket.
 */
public final class Sessions {
    /** Clients that are kept out, whatever the rule says. */
    public static final class Ban {
        private final BiPredicate<InetSocketAddress, byte[]> condition;

        public Ban(BiPredicate<InetSocketAddress, byte[]> condition) {
            this.condition = condition;
        }

        private boolean covers(InetSocketAddress address, byte[] credential) {
            try {
                return condition.test(address, credential.clone());
            } catch (RuntimeException failure) {
                LOG.warn("The condition of an eviction failed for {}, who is evicted", address, failure);
                return true;
            }
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger("io.github.verbs4j.blocks");

    private final ResourceGroup exports;
    private final long identity;
    private final long fingerprint;
    private final @Nullable BiPredicate<InetSocketAddress, byte[]> rule;

    /** A session is here from before its client can send a request until after it no longer can. */
    private final Set<Session> open = ConcurrentHashMap.newKeySet();

    private final Map<Long, Session> newestOfClient = new ConcurrentHashMap<>();
    private final Set<Ban> bans = ConcurrentHashMap.newKeySet();

    public Sessions(ResourceGroup exports, long identity, @Nullable BiPredicate<InetSocketAddress, byte[]> rule) {
        this.exports = exports;
        this.identity = identity;
        this.rule = rule;
        fingerprint = Handshake.fingerprint(identity);
    }

    public int count() {
        return open.size();
    }

    /** Accepts or rejects. It blocks for as long as the rule does. */
    void answer(Entrance.Request request) {
        try (request) {
            Handshake.Hello hello = Handshake.Hello.parse(request.hello()).orElse(null);
            if (hello == null) {
                refuse(request, Handshake.Refusal.OTHER_PROTOCOL);
            } else if (!mayConnect(request, hello)) {
                refuse(request, Handshake.Refusal.NOT_ADMITTED);
            } else if (!request.cameThrough(exports.context())) {
                refuse(request, Handshake.Refusal.OTHER_DEVICE);
            } else {
                accept(request, hello, rule != null || hello.server() == identity);
            }
        } catch (ResourceClosedException gone) {
            // The server is closing.
        } catch (RuntimeException | VirtualMachineError failure) {
            LOG.warn("The block server could not accept {}", request.remoteAddress(), failure);
        }
    }

    private static void refuse(Entrance.Request request, Handshake.Refusal reason) {
        Counters.ALL.countRefusal();
        request.reject(reason.toBytes());
    }

    private boolean mayConnect(Entrance.Request request, Handshake.Hello hello) {
        try {
            return rule == null
                    || rule.test(request.remoteAddress(), hello.credential().clone());
        } catch (RuntimeException failure) {
            LOG.warn("The rule of admission failed for {}, who is refused", request.remoteAddress(), failure);
            return false;
        }
    }

    private void accept(Entrance.Request request, Handshake.Hello hello, boolean reachesExports) {
        try (Undo undo = new Undo()) {
            Session session = prepare(request, hello, reachesExports, undo);
            Runnable ending = () -> end(session);
            undo.add(ending);
            open.add(session);
            // A ban is noted before the sessions are searched. So either that search finds this one, or this finds the
            // ban.
            if (bans.stream().anyMatch(ban -> ban.covers(session.address, session.credential))) {
                refuse(request, Handshake.Refusal.NOT_ADMITTED);
                return;
            }
            // A write that is still under way on the client's last connection must not land after one on this.
            Session previous = newestOfClient.get(session.client);
            if (previous != null) {
                end(previous);
            }
            newestOfClient.put(session.client, session);
            byte[] welcome = new Handshake.Welcome(fingerprint, reachesExports, session.page.remoteBuffer()).toBytes();
            CompletableFuture<?> _ =
                    undo.keep(request.accept(session, welcome).whenComplete((_, _) -> Background.persist(ending)));
        }
    }

    private Session prepare(Entrance.Request request, Handshake.Hello hello, boolean reachesExports, Undo undo) {
        try {
            return reachesExports ? openInExportDomain(request, hello, undo) : openInOwnDomain(request, hello, undo);
        } catch (VerbsException failure) {
            refuse(request, Handshake.Refusal.NO_RESOURCES);
            throw failure;
        }
    }

    private Session openInOwnDomain(Entrance.Request request, Handshake.Hello hello, Undo undo) {
        OwnedDomain own = undo.acquire(() -> new OwnedDomain(exports), OwnedDomain::close);
        return new Session(
                request.remoteAddress(),
                hello,
                request.createQueuePair(own.domain()),
                newPage(own.domain()),
                own::close);
    }

    private Session openInExportDomain(Entrance.Request request, Handshake.Hello hello, Undo undo) {
        ResourceGroup group = undo.acquire(exports.domain()::createResourceGroup, Resource::close);
        MemoryRegion page = undo.acquire(() -> newPage(group.domain()), Resource::close);
        QueuePair pair = undo.acquire(() -> request.createQueuePair(group.domain()), Resource::close);
        return new Session(request.remoteAddress(), hello, group.adopt(pair), group.adopt(page), group::close);
    }

    private static MemoryRegion newPage(ProtectionDomain domain) {
        return Rendezvous.hasWrites(domain.context())
                ? domain.allocate(SessionPage.BYTES, Access.REMOTE_READ, Access.REMOTE_WRITE)
                : domain.allocate(SessionPage.BYTES, Access.REMOTE_READ);
    }

    private void end(Session session) {
        Failures failures = new Failures();
        failures.run(session::close);
        open.remove(session);
        newestOfClient.remove(session.client, session);
        failures.throwIfAny();
    }

    /** Returns how many connections it ended. */
    public int impose(Ban ban) {
        bans.add(ban);
        return endWhere(session -> ban.covers(session.address, session.credential));
    }

    public void lift(Ban ban) {
        bans.remove(ban);
    }

    public void endAll() {
        endWhere(_ -> true);
    }

    /** Ends the connections that may be about to write to this stamp's export. Their clients connect again. */
    public void endPutsTo(Stamp stamp) {
        endWhere(session -> session.isPuttingTo(stamp));
    }

    int endWhere(Predicate<Session> condition) {
        Failures failures = new Failures();
        int ended = 0;
        for (Session session : open) {
            if (condition.test(session)) {
                failures.run(() -> end(session));
                ended++;
            }
        }
        failures.throwIfAny();
        return ended;
    }
}
