package io.github.verbs4j.testing;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/** The addresses that the model and the VM give their devices. */
public final class Hosts {
    /** EFA has no address, so there it is loopback's, at which blocks meet on TCP. */
    public static final String ROCE = Fabric.current() == Fabric.EFA ? "127.0.0.1" : "192.0.2.1";

    public static final String IWARP = "198.51.100.1";

    private Hosts() {}

    /** One for each transport and IP version. */
    public static List<String> all() {
        if (Fabric.current() == Fabric.EFA) {
            return List.of(ROCE);
        }
        return Rig.isMainVm() ? List.of(ROCE, "2001:db8::1", IWARP, "2001:db8:1::1") : List.of(ROCE, "2001:db8::1");
    }

    /** One for each transport. */
    public static List<String> ipv4() {
        return all().stream().filter(host -> !host.contains(":")).toList();
    }

    public static boolean isIwarp(String host) {
        return host.startsWith("198.") || host.startsWith("2001:db8:1:");
    }

    public static InetSocketAddress at(String host, int port) {
        return new InetSocketAddress(InetAddress.ofLiteral(host), port);
    }
}
