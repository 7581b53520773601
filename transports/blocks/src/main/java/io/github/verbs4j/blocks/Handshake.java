package io.github.verbs4j.blocks;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.support.Ranges;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The private data with which a connection is asked for, accepted and refused. Each starts with {@code v4jb} and the
 * protocol's version, is big-endian, and may be followed by padding.
 */
final class Handshake {
    static final int MAX_CREDENTIAL = 32;
    static final Duration LEAST_TIMEOUT = Duration.ofMillis(100);
    static final Duration MOST_TIMEOUT = Duration.ofHours(1);

    private static final byte[] PREFIX = {'v', '4', 'j', 'b', 1};

    /** The client's identity (8 bytes), its peer timeout in milliseconds (4), and a length (1) and its credential. */
    @SuppressWarnings("ArrayRecordComponent")
    record Hello(long client, Duration peerTimeout, byte[] credential) {
        byte[] toBytes() {
            return begin(Long.BYTES + Integer.BYTES + 1 + credential.length)
                    .putLong(client)
                    .putInt((int) peerTimeout.toMillis())
                    .put((byte) credential.length)
                    .put(credential)
                    .array();
        }

        static Optional<Hello> parse(byte[] data) {
            return read(data, fields -> {
                long client = fields.getLong();
                long millis = Math.clamp(fields.getInt(), LEAST_TIMEOUT.toMillis(), MOST_TIMEOUT.toMillis());
                byte[] credential = new byte[Ranges.check("A credential's length", fields.get(), 0, MAX_CREDENTIAL)];
                fields.get(credential);
                return new Hello(client, Duration.ofMillis(millis), credential);
            });
        }
    }

    /** The server's identity (8 bytes), and the connection's {@link Board} as a remote buffer. */
    record Welcome(long server, RemoteBuffer board) {
        byte[] toBytes() {
            return begin(Long.BYTES + RemoteBuffer.BYTES)
                    .putLong(server)
                    .put(board.toBytes())
                    .array();
        }

        static Optional<Welcome> parse(byte[] data) {
            return read(data, fields -> new Welcome(fields.getLong(), RemoteBuffer.readFrom(fields)))
                    .filter(welcome -> welcome.board().size() == Board.BYTES);
        }
    }

    /** One letter. */
    enum Refusal {
        NOT_ADMITTED('A', "it does not admit this client's address or credential"),
        OTHER_PROTOCOL('P', "it speaks another version of the protocol"),
        OTHER_DEVICE('D', "its exports are on another of its devices. Connect to an address of that one"),
        NO_RESOURCES('R', "it could not set up a connection. Its log says why");

        final String meaning;
        private final byte letter;

        Refusal(char letter, String meaning) {
            this.letter = (byte) letter;
            this.meaning = meaning;
        }

        byte[] toBytes() {
            return begin(1).put(letter).array();
        }

        static Optional<Refusal> parse(byte[] data) {
            return read(data, ByteBuffer::get)
                    .flatMap(letter -> Stream.of(values())
                            .filter(known -> known.letter == letter)
                            .findFirst());
        }
    }

    private Handshake() {}

    private static ByteBuffer begin(int fieldBytes) {
        return ByteBuffer.allocate(PREFIX.length + fieldBytes).put(PREFIX);
    }

    private static <T> Optional<T> read(byte[] data, Function<ByteBuffer, T> parser) {
        if (!Arrays.equals(Arrays.copyOf(data, PREFIX.length), PREFIX)) {
            return Optional.empty();
        }
        try {
            return Optional.of(parser.apply(ByteBuffer.wrap(data).position(PREFIX.length)));
        } catch (BufferUnderflowException | IllegalArgumentException malformed) {
            return Optional.empty();
        }
    }
}
