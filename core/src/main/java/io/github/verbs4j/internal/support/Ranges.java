package io.github.verbs4j.internal.support;

import java.net.InetAddress;
import java.net.InetSocketAddress;

/** Checks numbers and addresses that callers give. */
public final class Ranges {
    public static final int MAX_24_BITS = (1 << 24) - 1;

    private Ranges() {}

    public static int check(String name, int value, int least, int most) {
        if (value < least || value > most) {
            throw new IllegalArgumentException(name + " must be from " + least + " to " + most + ", not " + value);
        }
        return value;
    }

    public static InetAddress checkMulticast(InetAddress group) {
        if (!group.isMulticastAddress()) {
            throw new IllegalArgumentException(group.getHostAddress() + " is not a multicast address");
        }
        return group;
    }

    public static void checkResolved(InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("The host name '" + address.getHostString() + "' is not known");
        }
    }

    /** Whether {@code length} bytes from {@code offset} are not all within {@code size}, which is not negative. */
    public static boolean isOutside(long offset, long length, long size) {
        return (offset | length) < 0 || length > size - offset;
    }
}
