package io.github.verbs4j.testing;

import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.flow.Protocol;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/** Builds Ethernet frames. */
public final class Frames {
    public static final MacAddress SOURCE = MacAddress.parse("02:00:00:00:00:01");
    public static final MacAddress DESTINATION = MacAddress.parse("02-00-00-00-00-02");
    public static final int UNTAGGED = -1;

    private Frames() {}

    public static InetSocketAddress at(String address, int port) {
        return new InetSocketAddress(InetAddress.ofLiteral(address), port);
    }

    public static byte[] ethernet(int vlan, int type, byte[] payload) {
        ByteBuffer frame = ByteBuffer.allocate((vlan == UNTAGGED ? 14 : 18) + payload.length)
                .put(DESTINATION.toBytes())
                .put(SOURCE.toBytes());
        if (vlan != UNTAGGED) {
            frame.putShort((short) 0x8100).putShort((short) vlan);
        }
        return frame.putShort((short) type).put(payload).array();
    }

    /** With a right IPv4 checksum, and none for TCP or UDP. A null protocol is one that has no ports. */
    public static byte[] ip(
            int vlan, Protocol protocol, InetSocketAddress source, InetSocketAddress destination, byte[] payload) {
        int header = protocol == Protocol.TCP ? 20 : 8;
        ByteBuffer segment = ByteBuffer.allocate(header + payload.length)
                .putShort((short) source.getPort())
                .putShort((short) destination.getPort());
        segment.putShort((short) segment.capacity()).position(header).put(payload);
        byte number = (byte) (protocol == null ? 253 : protocol == Protocol.TCP ? 6 : 17);
        boolean ipv4 = source.getAddress() instanceof Inet4Address;
        ByteBuffer packet = ByteBuffer.allocate((ipv4 ? 20 : 40) + segment.capacity());
        if (ipv4) {
            packet.putShort((short) 0x4500)
                    .putShort((short) packet.capacity())
                    .putInt(0x4000)
                    .put((byte) 64)
                    .put(number)
                    .putShort((short) 0);
        } else {
            packet.putInt(0x60000000)
                    .putShort((short) segment.capacity())
                    .put(number)
                    .put((byte) 64);
        }
        packet.put(source.getAddress().getAddress())
                .put(destination.getAddress().getAddress())
                .put(segment.array());
        if (ipv4) {
            packet.putShort(10, (short) ~(IntStream.range(0, 10)
                            .map(word -> packet.getChar(2 * word))
                            .sum()
                    % 0xffff));
        }
        return ethernet(vlan, ipv4 ? 0x0800 : 0x86dd, packet.array());
    }

    public static byte[] udp(InetSocketAddress source, InetSocketAddress destination) {
        return ip(UNTAGGED, Protocol.UDP, source, destination, new byte[18]);
    }
}
