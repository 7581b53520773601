package io.github.verbs4j.tool.perftest;

import io.github.verbs4j.address.Gid;
import java.net.InetAddress;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a multicast group as perftest writes it, sixteen numbers between colons, or as an IP address. */
final class GroupAddress implements ITypeConverter<InetAddress> {
    @Override
    public InetAddress convert(String text) {
        String[] parts = text.split(":", -1);
        try {
            InetAddress group = parts.length == Gid.BYTES ? ofBytes(parts) : InetAddress.ofLiteral(text);
            if (group.isMulticastAddress()) {
                return group;
            }
            throw new TypeConversionException(group.getHostAddress() + " is not a multicast address");
        } catch (IllegalArgumentException e) {
            throw new TypeConversionException(
                    "a group is like 239.1.1.1 or 255:14:0:0:0:0:0:0:0:0:0:0:0:0:0:1, not '" + text + "'");
        }
    }

    private static InetAddress ofBytes(String[] parts) {
        byte[] bytes = new byte[parts.length];
        for (int i = 0; i < bytes.length; i++) {
            int value = Integer.decode(parts[i]);
            if (value >>> Byte.SIZE != 0) {
                throw new IllegalArgumentException();
            }
            bytes[i] = (byte) value;
        }
        return Gid.of(bytes).toInetAddress();
    }
}
