package io.github.verbs4j.tool.pcap;

import io.github.verbs4j.tool.cli.Failure;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;

/** The bytes of a capture file, in order. It knows where it is, so that a complaint can say so. */
final class Input {
    private static final int MAX_FIELDS = 24;

    private final Path file;
    private final BufferedInputStream stream;
    private final ByteBuffer fields = ByteBuffer.allocate(MAX_FIELDS);
    private long position;

    /** How many whole packets have been read. */
    long packets;

    Input(Path file, BufferedInputStream stream) {
        this.file = file;
        this.stream = stream;
    }

    /** The next four bytes as a big-endian number, without taking them. Those that are missing count as 0. */
    static int peek(BufferedInputStream stream) throws IOException {
        byte[] bytes = new byte[Integer.BYTES];
        stream.mark(bytes.length);
        int _ = stream.readNBytes(bytes, 0, bytes.length);
        stream.reset();
        return ByteBuffer.wrap(bytes).getInt();
    }

    int peek() throws IOException {
        return peek(stream);
    }

    boolean isAtEnd() throws IOException {
        stream.mark(1);
        boolean ended = stream.read() < 0;
        stream.reset();
        return ended;
    }

    void setOrder(ByteOrder order) {
        fields.order(order);
    }

    long position() {
        return position;
    }

    /** Takes a few bytes. The buffer is valid until the next call. */
    ByteBuffer fields(int count) throws IOException {
        read(fields.array(), 0, count);
        return fields;
    }

    void read(byte[] into, int offset, int count) throws IOException {
        if (stream.readNBytes(into, offset, count) < count) {
            throw new EOFException();
        }
        position += count;
    }

    void skipTo(long target) throws IOException {
        // A pipe cannot seek, so this reads.
        while (position < target) {
            fields((int) Math.min(target - position, MAX_FIELDS));
        }
    }

    Failure damaged(String what) {
        return refused("is damaged after " + packets + " packets, near byte " + position + ": " + what);
    }

    Failure refused(String why) {
        return new Failure("'" + file + "' " + why);
    }
}
