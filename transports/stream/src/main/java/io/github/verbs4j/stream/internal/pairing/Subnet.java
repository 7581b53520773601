package io.github.verbs4j.stream.internal.pairing;

import java.net.InetAddress;

/** The addresses whose first bits are those of {@code base}. */
record Subnet(InetAddress base, int prefixLength) {
    /** Takes an address, with or without a prefix length such as {@code /24}. */
    static Subnet parse(String text) {
        String[] parts = text.split("/", 2);
        try {
            InetAddress base = InetAddress.ofLiteral(parts[0]);
            int bits = base.getAddress().length * Byte.SIZE;
            int length = parts.length == 1 ? bits : Integer.parseInt(parts[1]);
            // The JDK reads 10.1 as 10.0.0.1, which nobody means here.
            boolean isWhole = parts[0].contains(":") || parts[0].split("\\.").length == 4;
            if (isWhole && length >= 0 && length <= bits) {
                return new Subnet(base, length);
            }
        } catch (IllegalArgumentException malformed) {
            // It gets the message below.
        }
        throw new IllegalArgumentException("'" + text + "' is no IP address or subnet, such as 10.1.0.0/16");
    }

    boolean contains(InetAddress address) {
        return commonBits(base, address) >= prefixLength;
    }

    /** How many leading bits two addresses share, or -1 if their IP versions differ. */
    static int commonBits(InetAddress first, InetAddress second) {
        byte[] one = first.getAddress();
        byte[] other = second.getAddress();
        if (one.length != other.length) {
            return -1;
        }
        for (int i = 0; i < one.length; i++) {
            if (one[i] != other[i]) {
                return i * Byte.SIZE + Integer.numberOfLeadingZeros((one[i] ^ other[i]) << (Integer.SIZE - Byte.SIZE));
            }
        }
        return one.length * Byte.SIZE;
    }
}
