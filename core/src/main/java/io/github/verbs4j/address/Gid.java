package io.github.verbs4j.address;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.StringJoiner;

/**
 * A port's 128-bit global address: {@code union ibv_gid}. On RoCE it is an IP address, with IPv4 mapped into IPv6.
 *
 * @param subnetPrefix the first eight bytes
 * @param interfaceId the last eight
 */
public record Gid(long subnetPrefix, long interfaceId) {
    /** The size of a GID. */
    public static final int BYTES = 16;

    /** No address. */
    public static final Gid ZERO = new Gid(0, 0);

    private static final long IPV4_MAPPED = 0xffffL << 32;

    /** From 16 bytes in network order. */
    public static Gid of(byte[] bytes) {
        if (bytes.length != BYTES) {
            throw new IllegalArgumentException("A GID has 16 bytes, not " + bytes.length);
        }
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        return new Gid(buffer.getLong(), buffer.getLong());
    }

    /** The RoCE GID of an IP address. */
    public static Gid of(InetAddress address) {
        byte[] bytes = address.getAddress();
        return bytes.length == BYTES ? of(bytes) : ofIpv4(ByteBuffer.wrap(bytes).getInt());
    }

    static Gid ofIpv4(int address) {
        return new Gid(0, IPV4_MAPPED | Integer.toUnsignedLong(address));
    }

    /** The 16 bytes in network order. */
    public byte[] toBytes() {
        return ByteBuffer.allocate(BYTES)
                .putLong(subnetPrefix)
                .putLong(interfaceId)
                .array();
    }

    /** The IP address that this is on RoCE. */
    public InetAddress toInetAddress() {
        try {
            return InetAddress.getByAddress(toBytes());
        } catch (UnknownHostException impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** Whether this is a mapped IPv4 address. */
    public boolean isIpv4() {
        return subnetPrefix == 0 && interfaceId >>> 32 == IPV4_MAPPED >>> 32;
    }

    /** Whether this is in fe80::/10 or 169.254.0.0/16, which routers do not forward. */
    public boolean isLinkLocal() {
        return isIpv4() ? (int) interfaceId >>> 16 == 0xa9fe : subnetPrefix >>> 54 == 0xfe80 >>> 6;
    }

    /** Whether this names a multicast group. */
    public boolean isMulticast() {
        return isIpv4() ? (int) interfaceId >>> 28 == 0xe : subnetPrefix >>> 56 == 0xff;
    }

    /** Eight groups of four hex digits, as sysfs has it. */
    @Override
    public String toString() {
        StringJoiner groups = new StringJoiner(":");
        for (long half : new long[] {subnetPrefix, interfaceId}) {
            for (int shift = 48; shift >= 0; shift -= 16) {
                groups.add(HexFormat.of().toHexDigits((short) (half >>> shift)));
            }
        }
        return groups.toString();
    }
}
