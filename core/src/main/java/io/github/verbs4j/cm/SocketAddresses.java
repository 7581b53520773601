package io.github.verbs4j.cm;

import static io.github.verbs4j.bindings.generated.Constants.AF_INET;
import static io.github.verbs4j.bindings.generated.Constants.AF_INET6;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.bindings.generated.sockaddr_in;
import io.github.verbs4j.bindings.generated.sockaddr_in6;
import io.github.verbs4j.bindings.generated.sockaddr_storage;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** Converts socket addresses to and from {@code struct sockaddr}. */
final class SocketAddresses {
    private SocketAddresses() {}

    static MemorySegment write(InetSocketAddress socket, Arena arena) {
        Ranges.checkResolved(socket);
        MemorySegment struct = sockaddr_storage.allocate(arena);
        MemorySegment bytes = MemorySegment.ofArray(socket.getAddress().getAddress());
        sockaddr_in.sin_port(struct, Short.reverseBytes((short) socket.getPort()));
        if (socket.getAddress() instanceof Inet6Address v6) {
            sockaddr_in6.sin6_family(struct, (short) AF_INET6());
            sockaddr_in6.sin6_addr(struct, bytes);
            sockaddr_in6.sin6_scope_id(struct, v6.getScopeId());
        } else {
            sockaddr_in.sin_family(struct, (short) AF_INET());
            sockaddr_in.sin_addr(struct, bytes);
        }
        return struct;
    }

    static InetSocketAddress read(MemorySegment struct) {
        int port = Short.toUnsignedInt(Short.reverseBytes(sockaddr_in.sin_port(struct)));
        try {
            if (sockaddr_in.sin_family(struct) != AF_INET6()) {
                return new InetSocketAddress(
                        InetAddress.getByAddress(sockaddr_in.sin_addr(struct).toArray(JAVA_BYTE)), port);
            }
            byte[] bytes = sockaddr_in6.sin6_addr(struct).toArray(JAVA_BYTE);
            InetAddress address = InetAddress.getByAddress(bytes);
            return new InetSocketAddress(
                    address.isLinkLocalAddress()
                            ? Inet6Address.getByAddress(null, bytes, sockaddr_in6.sin6_scope_id(struct))
                            : address,
                    port);
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }
}
