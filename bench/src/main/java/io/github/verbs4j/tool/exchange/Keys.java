package io.github.verbs4j.tool.exchange;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.github.verbs4j.address.Gid;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A queue pair and its buffer, as perftest describes them. The same record also serves as a barrier.
 *
 * @param gid nothing on InfiniBand, unless a GID index was asked for
 * @param xrcNumber the shared receive queue that requests must name on XRC
 */
public record Keys(
        int lid,
        int readDepth,
        int number,
        int sequenceNumber,
        int key,
        long address,
        Optional<Gid> gid,
        int xrcNumber) {
    /** For a barrier before there are queue pairs. */
    public static final Keys NONE = new Keys(0, 0, 0, 0, 0, 0, Optional.empty(), 0);

    static final int SHORT_TEXT_BYTES = 59;
    static final int LONG_TEXT_BYTES = 108;
    static final int STRUCT_BYTES = 56;

    private static final String WHAT = "a queue pair's address";
    private static final Pattern TEXT = Pattern.compile(
            "(h{4}):(h{4}):(h{6}):(h{6}):(h{8}):(h{16}):((?:h{2}:){16})?(h{8}):?\0".replace("h", "[0-9a-f]"));
    private static final HexFormat OCTETS = HexFormat.of().withSuffix(":");
    private static final int MAX_24_BITS = 0xffffff;

    public Keys {
        if ((lid & ~0xffff) != 0 || ((number | sequenceNumber | xrcNumber) & ~MAX_24_BITS) != 0) {
            throw PeerFailure.unexpected(WHAT, "numbers out of range");
        }
        readDepth = Math.clamp(readDepth, 0, 255);
    }

    /** The same keys, for an end that is reached by its LID alone. */
    public Keys withoutGid() {
        return new Keys(lid, readDepth, number, sequenceNumber, key, address, Optional.empty(), xrcNumber);
    }

    /** The same keys, for an end that is reached through a multicast group. */
    public Keys inGroup(Gid group) {
        return new Keys(0, readDepth, MAX_24_BITS, sequenceNumber, key, address, Optional.of(group), 0);
    }

    /** The form for TCP. */
    byte[] toText() {
        String head = String.format(
                Locale.ROOT, "%04x:%04x:%06x:%06x:%08x:%016x:", lid, readDepth, number, sequenceNumber, key, address);
        String last = HexFormat.of().toHexDigits(xrcNumber);
        String tail = gid.map(it -> OCTETS.formatHex(it.toBytes()) + last + ':').orElse(last);
        return (head + tail + '\0').getBytes(US_ASCII);
    }

    static Keys fromText(byte[] text) {
        Matcher fields = TEXT.matcher(new String(text, US_ASCII));
        if (!fields.matches()) {
            throw PeerFailure.unexpected(WHAT, PeerFailure.quote(text));
        }
        return new Keys(
                HexFormat.fromHexDigits(fields.group(1)),
                HexFormat.fromHexDigits(fields.group(2)),
                HexFormat.fromHexDigits(fields.group(3)),
                HexFormat.fromHexDigits(fields.group(4)),
                HexFormat.fromHexDigits(fields.group(5)),
                HexFormat.fromHexDigitsToLong(fields.group(6)),
                Optional.ofNullable(fields.group(7)).map(octets -> Gid.of(OCTETS.parseHex(octets))),
                HexFormat.fromHexDigits(fields.group(8)));
    }

    /** The form for a queue pair: a C struct, with its padding. No peer reads the two fields after the GID. */
    byte[] toStruct() {
        return ByteBuffer.allocate(STRUCT_BYTES)
                .putInt(lid)
                .putInt(readDepth)
                .putInt(number)
                .putInt(sequenceNumber)
                .putInt(key)
                .putInt(0)
                .putLong(address)
                .put(gid.orElse(Gid.ZERO).toBytes())
                .array();
    }

    static Keys fromStruct(byte[] struct) {
        ByteBuffer fields = ByteBuffer.wrap(struct);
        return new Keys(
                fields.getInt(0),
                fields.getInt(4),
                fields.getInt(8),
                fields.getInt(12),
                fields.getInt(16),
                fields.getLong(24),
                Optional.of(new Gid(fields.getLong(32), fields.getLong(40))),
                0);
    }
}
