package io.github.verbs4j.stream.internal;

import io.github.verbs4j.address.RemoteBuffer;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The private data of a request or an acceptance: rsockets' {@code rs_conn_data}, version 1.
 *
 * <p>It has 40 bytes, big-endian: the version, flags, the credits (2 bytes), 3 reserved bytes, 1 that does not concern
 * us, and the table and the target, each as an address (8), a key (4) and a length (4). The table's length counts
 * entries. verbs4j puts "VJ" and the version of its own {@link Message}s, 1, in the reserved bytes, which C ignores.
 *
 * @param isVerbs4j whether the sender knows those messages
 * @param order how the sender wants targets written into its table
 * @param credits how many data messages may be sent to it at first
 * @param table where it wants to be told of further targets
 * @param target where the first bytes for it go
 * @param password one of the {@link Passwords}, in 8 further bytes; 0 if there is none
 */
record Greeting(
        boolean isVerbs4j, ByteOrder order, int credits, RemoteBuffer table, RemoteBuffer target, long password) {
    /** The size of a table's entry: an address, a key and a length. */
    static final int ENTRY_BYTES = 16;

    private static final int BYTES = 40;
    private static final int VERSION = 1;
    private static final int BIG_ENDIAN = 1;
    private static final int MARK_AT = 4;
    private static final char MARK = 'V' << 8 | 'J';
    private static final int MARK_VERSION = 1;
    private static final int TABLE_AT = 8;

    byte[] toBytes() {
        ByteBuffer fields = ByteBuffer.allocate(password == 0 ? BYTES : BYTES + Long.BYTES)
                .put((byte) VERSION)
                .put((byte) (order == ByteOrder.BIG_ENDIAN ? BIG_ENDIAN : 0))
                .putChar((char) credits)
                .putChar(isVerbs4j ? MARK : 0)
                .put((byte) (isVerbs4j ? MARK_VERSION : 0))
                .position(TABLE_AT)
                .putLong(table.address())
                .putInt(table.key())
                .putInt((int) (table.size() / ENTRY_BYTES))
                .putLong(target.address())
                .putInt(target.key())
                .putInt((int) target.size());
        return (password == 0 ? fields : fields.putLong(password)).array();
    }

    static Greeting parse(byte[] data) throws ProtocolException {
        if (data.length < BYTES || data[0] != VERSION) {
            throw new ProtocolException("the peer does not speak version 1 of rsockets");
        }
        ByteBuffer fields = ByteBuffer.wrap(data);
        int credits = fields.getChar(2);
        fields.position(TABLE_AT);
        long address = fields.getLong();
        int key = fields.getInt();
        int entries = fields.getInt();
        if (credits == 0 || entries < 2) {
            throw new ProtocolException(
                    "the peer offered " + credits + " credits and a table of " + entries + " entries");
        }
        return new Greeting(
                fields.getChar(MARK_AT) == MARK && data[MARK_AT + Character.BYTES] >= MARK_VERSION,
                (data[1] & BIG_ENDIAN) == 0 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN,
                credits,
                range(address, key, (long) entries * ENTRY_BYTES),
                range(fields.getLong(), fields.getInt(), fields.getInt()),
                fields.remaining() < Long.BYTES ? 0 : fields.getLong());
    }

    /** Checks a range that the peer has named. */
    static RemoteBuffer range(long address, int key, long length) throws ProtocolException {
        if (length <= 0 || Long.compareUnsigned(address + length, address) < 0) {
            throw new ProtocolException(
                    "the peer offered a buffer of " + length + " bytes at 0x" + Long.toHexString(address));
        }
        return new RemoteBuffer(address, length, key);
    }
}
