package io.github.verbs4j.stream.internal.pairing;

import io.github.verbs4j.address.Gid;
import java.net.InetAddress;
import java.nio.ByteBuffer;

/** An IP address in 16 bytes, as in a GID: IPv4 is mapped into IPv6. */
final class WireAddresses {
    static final int BYTES = 16;

    private WireAddresses() {}

    static void put(ByteBuffer target, InetAddress address) {
        target.put(Gid.of(address).toBytes());
    }

    static InetAddress get(ByteBuffer source) {
        byte[] bytes = new byte[BYTES];
        source.get(bytes);
        return Gid.of(bytes).toInetAddress();
    }
}
