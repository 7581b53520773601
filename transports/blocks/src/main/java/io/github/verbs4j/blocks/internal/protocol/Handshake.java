package io.github.verbs4j.blocks.internal.protocol;

import io.github.verbs4j.address.RemoteBuffer;
import io.github.verbs4j.internal.support.Ranges;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The private data with which a connection is asked for, accepted and refused. Each starts with {@code v4jb} and the
 * protocol's version, is big-endian, and may be followed by padding.
 *
 * <p>A server's identity is a random number that only its tickets carry, so a client proves that it holds a ticket by
 * sending it. The server itself gives out only the identity's {@linkplain #fingerprint fingerprint}.
 */
public final class Handshake {
    public static final int MAX_CREDENTIAL = 32;
    public static final Duration LEAST_TIMEOUT = Duration.ofMillis(100);
    public static final Duration MOST_TIMEOUT = Duration.ofHours(1);

    /** What a client that has no ticket yet sends for the server's identity. */
    public static final long NO_TICKET = 0;

    private static final byte[] PREFIX = {'v', '4', 'j', 'b', 2};

    /** Refusals keep the first version's form, so that a peer of any version can be told why. */
    private static final byte[] REFUSAL_PREFIX = {'v', '4', 'j', 'b', 1};

    private static final int TIMEOUT_UNIT_MILLIS = 100;

    /**
     * The client's identity (8 bytes), the server's (8), the peer timeout in tenths of a second (2), and a length (1)
     * and the credential. That is at most the 56 bytes that InfiniBand carries.
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Hello(long client, long server, Duration peerTimeout, byte[] credential) {
        public byte[] toBytes() {
            return begin(PREFIX, 2 * Long.BYTES + Character.BYTES + 1 + credential.length)
                    .putLong(client)
                    .putLong(server)
                    .putChar((char) Math.ceilDiv(peerTimeout.toMillis(), TIMEOUT_UNIT_MILLIS))
                    .put((byte) credential.length)
                    .put(credential)
                    .array();
        }

        public static Optional<Hello> parse(byte[] data) {
            return read(PREFIX, data, fields -> {
                long client = fields.getLong();
                long server = fields.getLong();
                long millis = Math.clamp(
                        (long) fields.getChar() * TIMEOUT_UNIT_MILLIS,
                        LEAST_TIMEOUT.toMillis(),
                        MOST_TIMEOUT.toMillis());
                byte[] credential = new byte[Ranges.check("A credential's length", fields.get(), 0, MAX_CREDENTIAL)];
                fields.get(credential);
                return new Hello(client, server, Duration.ofMillis(millis), credential);
            });
        }
    }

    /**
     * The server's fingerprint (8 bytes), whether this connection reaches the exports (1), and its {@link SessionPage}
     * as a remote buffer.
     */
    public record Welcome(long fingerprint, boolean reachesExports, RemoteBuffer page) {
        public byte[] toBytes() {
            return begin(PREFIX, Long.BYTES + 1 + RemoteBuffer.BYTES)
                    .putLong(fingerprint)
                    .put((byte) (reachesExports ? 1 : 0))
                    .put(page.toBytes())
                    .array();
        }

        public static Optional<Welcome> parse(byte[] data) {
            return read(
                            PREFIX,
                            data,
                            fields -> new Welcome(fields.getLong(), fields.get() != 0, RemoteBuffer.readFrom(fields)))
                    .filter(welcome -> welcome.page().size() == SessionPage.BYTES);
        }
    }

    /** One letter. */
    public enum Refusal {
        NOT_ADMITTED('A', "it does not admit this client's address or credential"),
        OTHER_PROTOCOL('P', "it speaks another version of the protocol. Use one release of verbs4j at both ends"),
        OTHER_DEVICE('D', "its exports are on another of its devices. Connect to an address of that one"),
        NO_RESOURCES('R', "it could not set up a connection. Its log says why");

        public final String meaning;
        private final byte letter;

        Refusal(char letter, String meaning) {
            this.letter = (byte) letter;
            this.meaning = meaning;
        }

        public byte[] toBytes() {
            return begin(REFUSAL_PREFIX, 1).put(letter).array();
        }

        public static Optional<Refusal> parse(byte[] data) {
            return read(REFUSAL_PREFIX, data, ByteBuffer::get)
                    .flatMap(letter -> Stream.of(values())
                            .filter(known -> known.letter == letter)
                            .findFirst());
        }
    }

    private Handshake() {}

    public static byte[] checkCredential(byte[] credential) {
        Ranges.check("The length of a credential", credential.length, 0, MAX_CREDENTIAL);
        return credential;
    }

    /** Lets a client tell the server's own tickets from others, without telling it the identity. */
    public static long fingerprint(long identity) {
        try {
            byte[] bytes = begin(PREFIX, Long.BYTES).putLong(identity).array();
            return ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(bytes))
                    .getLong();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JVM has SHA-256", e);
        }
    }

    private static ByteBuffer begin(byte[] prefix, int fieldBytes) {
        return ByteBuffer.allocate(prefix.length + fieldBytes).put(prefix);
    }

    private static <T> Optional<T> read(byte[] prefix, byte[] data, Function<ByteBuffer, T> parser) {
        if (!Arrays.equals(Arrays.copyOf(data, prefix.length), prefix)) {
            return Optional.empty();
        }
        try {
            return Optional.of(parser.apply(ByteBuffer.wrap(data).position(prefix.length)));
        } catch (BufferUnderflowException | IllegalArgumentException malformed) {
            return Optional.empty();
        }
    }
}
