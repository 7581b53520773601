package io.github.verbs4j.flow;

import io.github.verbs4j.internal.Ranges;
import java.net.InetAddress;

/**
 * The IP addresses that start with the same bits.
 *
 * @param address any of them
 * @param prefixLength how many bits they share
 */
public record Subnet(InetAddress address, int prefixLength) {
    /** Checks the length against the address. */
    public Subnet {
        Ranges.check("A prefix length", prefixLength, 0, address.getAddress().length * Byte.SIZE);
    }

    /** One address alone. */
    public static Subnet of(InetAddress address) {
        return new Subnet(address, address.getAddress().length * Byte.SIZE);
    }

    /** The netmask, in network order. */
    public byte[] mask() {
        byte[] mask = new byte[address.getAddress().length];
        for (int i = 0; i < mask.length; i++) {
            mask[i] = (byte) (0xff00 >>> Math.clamp(prefixLength - i * (long) Byte.SIZE, 0, Byte.SIZE));
        }
        return mask;
    }

    @Override
    public String toString() {
        return address.getHostAddress() + "/" + prefixLength;
    }
}
