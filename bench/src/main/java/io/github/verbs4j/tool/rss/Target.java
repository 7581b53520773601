package io.github.verbs4j.tool.rss;

import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.flow.MacAddress;
import io.github.verbs4j.tool.cli.Failure;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Where a receiver wants its packets. On the wire it is {@code rss1}, then {@code D} and a queue pair's address or
 * {@code E} and a MAC address, padded with zeros. The last two bytes are its {@link #largest}.
 */
sealed interface Target {
    String MAGIC = "rss1";
    int BYTES = 64;

    /** What the first release's receiver takes. It tells no size, and takes no replay. */
    int UNTOLD_SIZE = 1024;

    record Datagrams(QueuePairAddress address, int largest) implements Target {}

    record Frames(MacAddress address, int largest) implements Target {}

    /** The size of the receiver's buffers, or 0 if it does not tell. */
    int largest();

    default byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES)
                .putChar(BYTES - Character.BYTES, (char) largest())
                .put(MAGIC.getBytes(StandardCharsets.US_ASCII));
        return switch (this) {
            case Datagrams(QueuePairAddress address, int _) ->
                bytes.put((byte) 'D').put(address.toBytes()).array();
            case Frames(MacAddress address, int _) ->
                bytes.put((byte) 'E').putLong(address.bits()).array();
        };
    }

    static Target fromBytes(byte[] bytes) {
        int start = MAGIC.length() + 1;
        int largest = ByteBuffer.wrap(bytes).getChar(BYTES - Character.BYTES);
        return switch (new String(bytes, 0, start, StandardCharsets.US_ASCII)) {
            case MAGIC + "D" ->
                new Datagrams(
                        QueuePairAddress.fromBytes(Arrays.copyOfRange(bytes, start, start + QueuePairAddress.BYTES)),
                        largest);
            case MAGIC + "E" -> new Frames(new MacAddress(ByteBuffer.wrap(bytes).getLong(start)), largest);
            default -> throw new Failure("The peer is not 'verbs4j rss_bw --listen'.");
        };
    }
}
