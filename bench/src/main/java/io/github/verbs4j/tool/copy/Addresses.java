package io.github.verbs4j.tool.copy;

import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.Failure;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Hosts and ports as people type them. */
final class Addresses {
    private static final Pattern WITH_PORT = Pattern.compile("(\\[[^]]+]|[^:\\[]+)(?::(\\d{1,5}))?");

    private Addresses() {}

    /** {@code HOST} or {@code HOST:PORT}. An address of IPv6 needs its brackets, or its end would look like a port. */
    static InetSocketAddress resolveWithPort(String text, int defaultPort) {
        Matcher parts = WITH_PORT.matcher(text.strip());
        BadUsage.unless(
                parts.matches(), "'" + text + "' is not HOST:PORT, such as server1:7000 or [2001:db8::1]:7000.");
        String port = parts.group(2);
        return resolve(parts.group(1), port == null ? defaultPort : Integer.parseInt(port));
    }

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
