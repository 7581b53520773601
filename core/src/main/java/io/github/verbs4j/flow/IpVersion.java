package io.github.verbs4j.flow;

import java.net.Inet4Address;
import java.net.InetAddress;

/** A version of IP. */
public enum IpVersion {
    /** IPv4. */
    V4,
    /** IPv6. */
    V6;

    /** The version of an address. */
    public static IpVersion of(InetAddress address) {
        return address instanceof Inet4Address ? V4 : V6;
    }
}
