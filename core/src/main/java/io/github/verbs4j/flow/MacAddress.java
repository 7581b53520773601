package io.github.verbs4j.flow;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * An Ethernet address.
 *
 * @param bits its six bytes, with the first in bits 47 to 40
 */
public record MacAddress(long bits) {
    private static final int BYTES = 6;

    /** Checks that it has 48 bits. */
    public MacAddress {
        if (bits >>> (BYTES * Byte.SIZE) != 0) {
            throw new IllegalArgumentException("A MAC address has 48 bits, unlike 0x" + Long.toHexString(bits));
        }
    }

    /** Reads twelve hex digits, in either case, with any colons, hyphens or dots between them. */
    public static MacAddress parse(String text) {
        String digits = text.strip().replaceAll("[:.-]", "");
        if (!digits.matches("\\p{XDigit}{12}")) {
            throw new IllegalArgumentException("'" + text + "' is not a MAC address such as 02:00:00:00:00:01");
        }
        return new MacAddress(HexFormat.fromHexDigitsToLong(digits));
    }

    /** The six bytes in the order of the wire. */
    public byte[] toBytes() {
        return Arrays.copyOfRange(
                ByteBuffer.allocate(Long.BYTES).putLong(bits).array(), Long.BYTES - BYTES, Long.BYTES);
    }

    @Override
    public String toString() {
        return HexFormat.ofDelimiter(":").formatHex(toBytes());
    }
}
