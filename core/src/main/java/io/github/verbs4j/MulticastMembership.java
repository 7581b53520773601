package io.github.verbs4j;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.generated.ibv_gid;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.Lifetime;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Being in a multicast group. Closing it leaves the group. */
public final class MulticastMembership extends DomainResource {
    private final Gid group;
    private final Runnable leave;

    private MulticastMembership(ProtectionDomain domain, Gid group, Runnable leave) {
        super(domain, 0, Lifetime.Rank.ORDINARY);
        this.group = group;
        this.leave = leave;
    }

    static Gid gidOf(InetAddress group) {
        return Gid.of(Ranges.checkMulticast(group));
    }

    /** Attaches a queue pair, and if given a GID announces the group on its interface. */
    static MulticastMembership open(UdQueuePair pair, Gid group, int lid, @Nullable GidEntry announcer) {
        if (!group.isMulticast()) {
            throw new IllegalArgumentException(group + " is not a multicast GID");
        }
        return create(List.of(pair), () -> {
            // The kernel does not count attachments, so the first of two to leave would end both.
            if (!pair.groups.add(group)) {
                throw new IllegalStateException(pair + " is in " + group + " already");
            }
            try (Undo undo = new Undo()) {
                undo.add(() -> pair.groups.remove(group));
                if (announcer != null) {
                    undo.add(announce(announcer, group.toInetAddress()));
                }
                Errors.check(call(pair, group, lid, true), "ibv_attach_mcast", pair);
                undo.add(() -> Errors.checkDestroyed(call(pair, group, lid, false), "ibv_detach_mcast", pair));
                return new MulticastMembership(pair.domain, group, undo.postpone());
            }
        });
    }

    static MulticastMembership announceOnly(ProtectionDomain domain, int port, InetAddress group) {
        Gid gid = gidOf(group);
        GidEntry announcer = domain.context().port(port).choose(-1, null);
        return create(List.of(domain), () -> new MulticastMembership(domain, gid, announce(announcer, group)));
    }

    private static int call(UdQueuePair pair, Gid group, int lid, boolean attach) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment gid = ibv_gid.allocate(arena).copyFrom(MemorySegment.ofArray(group.toBytes()));
            return attach ? Ibv.attachMcast(pair.handle, gid, lid) : Ibv.detachMcast(pair.handle, gid, lid);
        }
    }

    /** Joins with a socket that is never bound or read, so that the kernel reports the group. Returns how to leave. */
    private static Runnable announce(GidEntry source, InetAddress group) {
        String name = source.networkInterface().orElse("");
        try (Undo undo = new Undo()) {
            NetworkInterface link = NetworkInterface.getByName(name);
            if (link == null) {
                throw new IOException("GID " + source + " has no network interface in this namespace");
            }
            DatagramChannel socket = DatagramChannel.open(
                    group instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6);
            undo.add(() -> close(socket));
            socket.join(group, link);
            return undo.postpone();
        } catch (IOException | UnsupportedOperationException e) {
            throw new VerbsException(
                    "setsockopt",
                    Errno.EINVAL.value(),
                    "Cannot join " + group.getHostAddress() + " on interface '" + name + "': " + e.getMessage()
                            + ". The host's limits are the sysctls net.ipv4.igmp_max_memberships and "
                            + "net.core.optmem_max.");
        }
    }

    private static void close(DatagramChannel socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The group. On RoCE v2, {@link Gid#toInetAddress} gives its IP address. */
    public Gid gid() {
        return group;
    }

    @Override
    void destroy() {
        leave.run();
    }

    @Override
    public String toString() {
        return "the membership of " + group + " on " + context();
    }
}
