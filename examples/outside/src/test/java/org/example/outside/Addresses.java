package org.example.outside;

import io.github.verbs4j.Context;
import io.github.verbs4j.address.Transport;
import java.net.InetSocketAddress;

/** Where tests listen. */
public final class Addresses {
    private Addresses() {}

    /** Any free port at the device's own IP address. */
    public static InetSocketAddress anyPort(Context context) {
        return new InetSocketAddress(
                context.defaultPort().gid(Transport.ROCE_V2).gid().toInetAddress(), 0);
    }
}
