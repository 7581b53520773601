package io.github.verbs4j.internal;

import java.nio.ByteBuffer;
import java.util.function.Function;

/** The frame around a serialised value: a letter for its type, a version, then fields in network byte order. */
public record WireForm(String name, char letter, int version, int size) {
    public ByteBuffer begin() {
        return ByteBuffer.allocate(size).put((byte) letter).put((byte) version);
    }

    /** Checks the frame of what a peer sent, and returns the fields. */
    public ByteBuffer open(byte[] bytes) {
        if (bytes.length < 2 || bytes[0] != letter) {
            throw new IllegalArgumentException("These " + bytes.length + " bytes are not a serialised " + name);
        }
        if (bytes[1] != version) {
            throw new IllegalArgumentException("This " + name + " has format version " + Byte.toUnsignedInt(bytes[1])
                    + ", but this release reads version " + version + ". Upgrade verbs4j.");
        }
        if (bytes.length != size) {
            throw new IllegalArgumentException("A serialised " + name + " has " + size + " bytes, not " + bytes.length
                    + (bytes.length > size ? ". To read one from the start of more, use readFrom." : ""));
        }
        return ByteBuffer.wrap(bytes).position(2);
    }

    /** Parses the value at the position of {@code source}, and only then moves past it. */
    public <T> T read(ByteBuffer source, Function<byte[], T> parser) {
        byte[] bytes = new byte[Math.min(size, source.remaining())];
        source.get(source.position(), bytes);
        T value = parser.apply(bytes);
        source.position(source.position() + size);
        return value;
    }
}
