package io.github.verbs4j.tool.copy;

import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.Failure;
import java.net.Inet6Address;
import java.net.InetSocketAddress;

/** Hosts and ports as people type them. */
final class Addresses {
    private Addresses() {}

    /** {@code host} is a name or an address, and one of IPv6 may stand in brackets. */
    static InetSocketAddress resolve(String host, int port) {
        BadUsage.unless(!host.isEmpty(), "The host is missing.");
        InetSocketAddress address = new InetSocketAddress(host, BadUsage.unlessWithin("A port", port, 0, 0xffff));
        if (address.isUnresolved()) {
            throw new Failure("The host '" + host + "' is not known.");
        }
        return address;
    }

    static String format(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (address.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + address.getPort();
    }
}
