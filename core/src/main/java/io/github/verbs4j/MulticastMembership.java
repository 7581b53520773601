package io.github.verbs4j;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_gid;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.gid.LocalPath;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Ranges;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Being in a multicast group. Closing it leaves the group. */
public final class MulticastMembership extends DomainResource {
    private final Gid group;

    private MulticastMembership(Lifetime lifetime, ProtectionDomain domain, Gid group) {
        super(lifetime, domain, 0);
        this.group = group;
    }

    static Gid gidOf(InetAddress group) {
        return Gid.of(Ranges.checkMulticast(group));
    }

    /** Attaches a queue pair, and if given a path announces the group on the interface of its source. */
    static MulticastMembership open(UdQueuePair pair, Gid group, int lid, @Nullable LocalPath announcer) {
        if (!group.isMulticast()) {
            throw new IllegalArgumentException(group + " is not a multicast GID");
        }
        return create(List.of(pair), lifetime -> {
            // The kernel does not count attachments, so the first of two to leave would end both.
            if (!lifetime.acquire(() -> pair.groups.add(group), added -> forget(pair, group, added))) {
                throw new IllegalStateException(pair + " is in " + group + " already");
            }
            if (announcer != null) {
                announce(lifetime, announcer.interfaceName(), pair.currentPort(), group.toInetAddress(), null);
            }
            long gid = lifetime.own(() -> Libc.allocate(ibv_gid.sizeof()), "free", Libc::free);
            Memory.at(gid, ibv_gid.sizeof()).copyFrom(MemorySegment.ofArray(group.toBytes()));
            long result = lifetime.own(
                    () -> Ibv.attachMcast(pair.handle, gid, lid),
                    "ibv_detach_mcast",
                    _ -> Ibv.detachMcast(pair.handle, gid, lid));
            Errors.check(result, "ibv_attach_mcast", pair);
            return new MulticastMembership(lifetime, pair.domain, group);
        });
    }

    static MulticastMembership announceOnly(
            ProtectionDomain domain,
            int port,
            InetAddress group,
            @Nullable InetAddress source,
            @Nullable NetworkInterface link) {
        Gid gid = gidOf(group);
        Port local = domain.context().port(port);
        return create(List.of(domain), lifetime -> {
            announce(
                    lifetime,
                    link == null ? local.networkInterface() : Optional.of(link.getName()),
                    local,
                    group,
                    source);
            return new MulticastMembership(lifetime, domain, gid);
        });
    }

    private static void forget(UdQueuePair pair, Gid group, boolean added) {
        if (added) {
            pair.groups.remove(group);
        }
    }

    /** Joins with a socket that is never bound or read, so that the kernel reports the group. */
    private static void announce(
            Lifetime lifetime, Optional<String> through, Port port, InetAddress group, @Nullable InetAddress source) {
        String name = through.orElse("");
        try {
            NetworkInterface link = NetworkInterface.getByName(name);
            if (link == null) {
                throw new IOException(port + " has no network interface with an address in this namespace");
            }
            DatagramChannel socket = lifetime.acquire(() -> openSocket(group), MulticastMembership::close);
            if (source == null) {
                socket.join(group, link);
            } else {
                socket.join(group, link, source);
            }
        } catch (IOException | UncheckedIOException | UnsupportedOperationException e) {
            throw new VerbsException(
                    "setsockopt",
                    Errno.EINVAL.value(),
                    "Cannot join " + group.getHostAddress() + " on interface '" + name + "': " + e.getMessage()
                            + ". The host's limits are the sysctls net.ipv4.igmp_max_memberships and "
                            + "net.core.optmem_max.");
        }
    }

    private static DatagramChannel openSocket(InetAddress group) {
        try {
            return DatagramChannel.open(
                    group instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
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
    public String toString() {
        return "the membership of " + group + " on " + context();
    }
}
