package io.github.verbs4j.blocks;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.blocks.internal.protocol.Stamp;
import io.github.verbs4j.blocks.internal.protocol.TicketFields;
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

    final TicketFields fields;

    Ticket(TicketFields fields) {
        this.fields = fields;
    }

    /**
     * Reads the wire form.
     *
     * @throws IllegalArgumentException if the bytes are cut, altered or anything else
     */
    public static Ticket fromBytes(byte[] bytes) {
        checkFrame(bytes);
        ByteBuffer wire = ByteBuffer.wrap(bytes).position(2);
        boolean writable = (wire.get() & WRITABLE) != 0;
        long server = wire.getLong();
        Stamp stamp = new Stamp(wire.getLong(), new RemoteBuffer(wire.getLong(), Long.BYTES, wire.getInt()));
        RemoteBuffer data = new RemoteBuffer(wire.getLong(), wire.getLong(), wire.getInt());
        return new Ticket(new TicketFields(server, stamp, data, writable));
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
        Stamp stamp = fields.stamp();
        RemoteBuffer data = fields.data();
        ByteBuffer wire = ByteBuffer.allocate(BYTES)
                .put(LETTER)
                .put((byte) VERSION)
                .put((byte) (fields.writable() ? WRITABLE : 0))
                .putLong(fields.server())
                .putLong(stamp.value())
                .putLong(stamp.place().address())
                .putInt(stamp.place().key())
                .putLong(data.address())
                .putLong(data.size())
                .putInt(data.key());
        return wire.putInt(checksum(wire.array())).array();
    }

    private static int checksum(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, CHECKED_BYTES);
        return (int) crc.getValue();
    }

    /** How many bytes it stands for. */
    public long size() {
        return fields.size();
    }

    /** Whether it allows {@link BlockClient#put}. */
    public boolean isWritable() {
        return fields.writable();
    }

    /** A ticket for a part of this range. It is no less a key to the whole export. */
    public Ticket slice(long offset, long length) {
        return new Ticket(fields.slice(offset, length));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Ticket that && fields.equals(that.fields);
    }

    @Override
    public int hashCode() {
        return fields.hashCode();
    }

    /** Leaves out the keys, which do not belong in logs. */
    @Override
    public String toString() {
        return fields.toString();
    }
}
