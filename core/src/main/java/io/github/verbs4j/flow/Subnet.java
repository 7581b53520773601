package io.github.verbs4j.flow;

import io.github.verbs4j.internal.support.Ranges;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.UnknownHostException;

/**
 * The IP addresses that start with the same bits.
 *
 * @param address the first of them
 * @param prefixLength how many bits they share
 */
public record Subnet(InetAddress address, int prefixLength) {
    /** Takes any of the addresses, and clears its bits after the prefix. */
    public Subnet {
        Ranges.check("A prefix length", prefixLength, 0, address.getAddress().length * Byte.SIZE);
        byte[] bytes = address.getAddress();
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] &= maskByte(prefixLength, i);
        }
        try {
            address = address instanceof Inet6Address
                    ? Inet6Address.getByAddress(null, bytes, -1)
                    : InetAddress.getByAddress(bytes);
        } catch (UnknownHostException wrongLength) {
            throw new IllegalArgumentException(wrongLength);
        }
    }

    /** One address alone. */
    public static Subnet of(InetAddress address) {
        return new Subnet(address, address.getAddress().length * Byte.SIZE);
    }

    /** The netmask, in network order. */
    public byte[] mask() {
        byte[] mask = new byte[address.getAddress().length];
        for (int i = 0; i < mask.length; i++) {
            mask[i] = maskByte(prefixLength, i);
        }
        return mask;
    }

    private static byte maskByte(int prefixLength, int index) {
        return (byte) (0xff00 >>> Math.clamp(prefixLength - index * (long) Byte.SIZE, 0, Byte.SIZE));
    }

    @Override
    public String toString() {
        return address.getHostAddress() + "/" + prefixLength;
    }
}
