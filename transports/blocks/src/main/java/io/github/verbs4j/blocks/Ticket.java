package io.github.verbs4j.blocks;

import io.github.verbs4j.address.RemoteBuffer;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * What a client needs to fetch a range of an {@link Export}. It travels by the application's own RPC, is good only at
 * the server that made it, and stops working when the export closes. Keep it as you would a password: it also proves to
 * that server that its holder may connect. Immutable.
 *
 * <p>The wire form, version 1, is big-endian: {@code 'T'}, the version, flags (1 byte; bit 0 allows puts), the server's
 * identity (8), the export's stamp (8), the stamp's address (8) and key (4), the data's address (8), size (8) and key
 * (4), and a CRC-32C of all that (4). The checksum finds accidents, not forgeries.
 */
public final class Ticket {
    /** The size of {@link #toBytes}, in this release and every later one. */
    public static final int BYTES = 55;

    private static final byte LETTER = 'T';
    private static final int VERSION = 1;
    private static final int WRITABLE = 1;
    private static final int CHECKED_BYTES = BYTES - Integer.BYTES;

    final long server;
    final Stamp stamp;
    final RemoteBuffer data;
    private final boolean writable;

    Ticket(long server, Stamp stamp, RemoteBuffer data, boolean writable) {
        this.server = server;
        this.stamp = stamp;
        this.data = data;
        this.writable = writable;
    }

    /**
     * Reads the wire form.
     *
     * @throws IllegalArgumentException if the bytes are cut, altered or anything else
     */
    public static Ticket fromBytes(byte[] bytes) {
        checkFrame(bytes);
        ByteBuffer fields = ByteBuffer.wrap(bytes).position(2);
        boolean writable = (fields.get() & WRITABLE) != 0;
        long server = fields.getLong();
        Stamp stamp = new Stamp(fields.getLong(), new RemoteBuffer(fields.getLong(), Long.BYTES, fields.getInt()));
        return new Ticket(
                server, stamp, new RemoteBuffer(fields.getLong(), fields.getLong(), fields.getInt()), writable);
    }

    private static void checkFrame(byte[] bytes) {
        if (bytes.length == 0 || bytes[0] != LETTER) {
            throw new IllegalArgumentException("These " + bytes.length + " bytes are not a ticket");
        }
        if (bytes.length > 1 && bytes[1] != VERSION) {
            throw new IllegalArgumentException("This ticket has format version " + Byte.toUnsignedInt(bytes[1])
                    + ", but this release reads version " + VERSION + ". Upgrade verbs4j.");
        }
        if (bytes.length != BYTES) {
            throw new IllegalArgumentException("A ticket has " + BYTES + " bytes, not " + bytes.length
                    + (bytes.length < BYTES
                            ? ". It has been cut."
                            : ". To read one from the start of more, use readFrom."));
        }
        if (ByteBuffer.wrap(bytes).getInt(CHECKED_BYTES) != checksum(bytes)) {
            throw new IllegalArgumentException("This ticket has been altered: its checksum does not match");
        }
    }

    /**
     * Reads the wire form out of a longer message, and moves the buffer's position past it.
     *
     * @throws IllegalArgumentException if something else is there
     */
    public static Ticket readFrom(ByteBuffer source) {
        byte[] bytes = new byte[Math.min(BYTES, source.remaining())];
        source.get(source.position(), bytes);
        Ticket ticket = fromBytes(bytes);
        source.position(source.position() + BYTES);
        return ticket;
    }

    /** The wire form. */
    public byte[] toBytes() {
        ByteBuffer fields = ByteBuffer.allocate(BYTES)
                .put(LETTER)
                .put((byte) VERSION)
                .put((byte) (writable ? WRITABLE : 0))
                .putLong(server)
                .putLong(stamp.value())
                .putLong(stamp.place().address())
                .putInt(stamp.place().key())
                .putLong(data.address())
                .putLong(data.size())
                .putInt(data.key());
        return fields.putInt(checksum(fields.array())).array();
    }

    private static int checksum(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, CHECKED_BYTES);
        return (int) crc.getValue();
    }

    /** How many bytes it stands for. */
    public long size() {
        return data.size();
    }

    /** Whether it allows {@link BlockClient#put}. */
    public boolean isWritable() {
        return writable;
    }

    /** A ticket for a part of this range. It is no less a key to the whole export. */
    public Ticket slice(long offset, long length) {
        return new Ticket(server, stamp, data.slice(offset, length), writable);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Ticket that
                && server == that.server
                && stamp.equals(that.stamp)
                && data.equals(that.data)
                && writable == that.writable;
    }

    @Override
    public int hashCode() {
        return 31 * stamp.hashCode() + data.hashCode();
    }

    /** Leaves out the keys, which do not belong in logs. */
    @Override
    public String toString() {
        return "a ticket for " + size() + " bytes at 0x" + Long.toHexString(data.address());
    }
}
