package io.github.verbs4j.address;

import io.github.verbs4j.internal.WireForm;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * What a peer needs to read or write a piece of memory. Whoever holds it has that access, so give it to trusted peers
 * only.
 *
 * <p>The wire form, version 1, is {@code 'B'}, the version, then address (8 bytes), size (8) and key (4), big-endian.
 *
 * @param address the first byte, in the owner's address space
 * @param size its length in bytes
 * @param key the remote key of its region or window
 */
public record RemoteBuffer(long address, long size, int key) {
    /** The size of {@link #toBytes}, in this release and every later one. */
    public static final int BYTES = 22;

    private static final WireForm FORM = new WireForm("remote buffer", 'B', 1, BYTES);

    /** Checks that the range does not wrap around. */
    public RemoteBuffer {
        if (size < 0 || Long.compareUnsigned(address + size, address) < 0) {
            throw new IllegalArgumentException(
                    "A remote buffer cannot have " + size + " bytes at 0x" + Long.toHexString(address));
        }
    }

    /**
     * Reads the wire form.
     *
     * @throws IllegalArgumentException if the bytes are anything else
     */
    public static RemoteBuffer fromBytes(byte[] bytes) {
        ByteBuffer fields = FORM.open(bytes);
        return new RemoteBuffer(fields.getLong(), fields.getLong(), fields.getInt());
    }

    /**
     * Reads the wire form out of a longer message, such as padded private data, and moves the buffer's position past
     * it.
     *
     * @throws IllegalArgumentException if something else is there
     */
    public static RemoteBuffer readFrom(ByteBuffer source) {
        return FORM.read(source, RemoteBuffer::fromBytes);
    }

    /** The wire form. */
    public byte[] toBytes() {
        return FORM.begin().putLong(address).putLong(size).putInt(key).array();
    }

    /** A part of this buffer. The key still opens the whole. */
    public RemoteBuffer slice(long offset, long length) {
        return new RemoteBuffer(address + Objects.checkFromIndexSize(offset, length, size), length, key);
    }

    /** Leaves out the key, which does not belong in logs. */
    @Override
    public String toString() {
        return "remote buffer of " + size + " bytes at 0x" + Long.toHexString(address);
    }
}
