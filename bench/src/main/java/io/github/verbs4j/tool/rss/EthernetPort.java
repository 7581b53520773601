package io.github.verbs4j.tool.rss;

import io.github.verbs4j.Port;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.tool.cli.Failure;
import java.net.NetworkInterface;
import java.net.SocketException;

/** What the commands need to know of a port to send and receive frames on it. */
final class EthernetPort {
    /** An Ethernet header and one VLAN tag. */
    private static final int HEADER = 18;

    /** With the usual MTU of jumbo frames. */
    static final int LONGEST_FRAME = 9000 + HEADER;

    private EthernetPort() {}

    /** A port with no interface in this namespace gets a local address, which does for rules that match by IP. */
    static MacAddress macOf(Port port) {
        return port.macAddress().orElse(MacAddress.parse("02:00:00:00:00:01"));
    }

    /** By its interface's MTU, where Java can read that. It does not see an interface that has no address. */
    static int longestFrame(Port port) {
        try {
            NetworkInterface link =
                    NetworkInterface.getByName(port.networkInterface().orElse(""));
            return link == null ? LONGEST_FRAME : Math.min(link.getMTU() + HEADER, LONGEST_FRAME);
        } catch (SocketException e) {
            throw new Failure("Cannot read the MTU of " + port + ": " + e.getMessage(), e);
        }
    }
}
