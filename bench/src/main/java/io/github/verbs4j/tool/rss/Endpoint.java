package io.github.verbs4j.tool.rss;

import io.github.verbs4j.tool.cli.BadUsage;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An IP address and perhaps a port, as people and tcpdump write them. */
record Endpoint(InetAddress address, OptionalInt port) {
    private static final String IPV4 = "\\d+(?:\\.\\d+){3}";
    private static final Pattern AFTER_COLON = Pattern.compile("(\\[.*]|[^:]*):(\\d{1,5})");

    /** tcpdump puts a dot before the port, and a colon after a destination. */
    private static final Pattern AFTER_DOT = Pattern.compile("((?:[^.]*:)?" + IPV4 + "|[^.]*:[^.]*)\\.(\\d{1,5}):?");

    static Endpoint parse(String text) {
        for (Pattern form : new Pattern[] {AFTER_DOT, AFTER_COLON}) {
            Matcher parts = form.matcher(text.strip());
            if (parts.matches()) {
                return new Endpoint(
                        address(parts.group(1), text),
                        OptionalInt.of(BadUsage.unlessWithin("A port", Integer.parseInt(parts.group(2)), 0, 0xffff)));
            }
        }
        return new Endpoint(address(text.strip().replaceFirst("^(" + IPV4 + "):$", "$1"), text), OptionalInt.empty());
    }

    /** {@code whole} is what the user wrote. */
    static InetAddress address(String host, String whole) {
        try {
            // Java would also take 1 or 10.1 for an address, which here can only be a slip.
            if (!host.contains(":") && !host.matches(IPV4)) {
                throw new IllegalArgumentException();
            }
            // A zone names an interface, perhaps of another host, and is not in the packet.
            return InetAddress.ofLiteral(host.replaceFirst("%[^]]*", ""));
        } catch (IllegalArgumentException e) {
            throw new BadUsage("'" + whole
                    + "' is not an address such as 192.0.2.1, 192.0.2.1:80, 2001:db8::1 or [2001:db8::1]:80.");
        }
    }

    InetSocketAddress socket() {
        return new InetSocketAddress(address, port.orElseThrow());
    }

    /** With every group of an IPv6 address written out, which shows a port that was taken for one. */
    @Override
    public String toString() {
        String host = address.getHostAddress();
        if (port.isEmpty()) {
            return host;
        }
        return (address instanceof Inet4Address ? host : "[" + host + "]") + ":" + port.getAsInt();
    }
}
