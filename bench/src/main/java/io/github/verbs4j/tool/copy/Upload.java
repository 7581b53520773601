package io.github.verbs4j.tool.copy;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.Export;
import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.copy.Protocol.Offer;
import io.github.verbs4j.tool.copy.Protocol.Version;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The server's side of the {@link Protocol}, for one connection. */
final class Upload {
    private static final SecureRandom RANDOM = new SecureRandom();

    /** How often a wait for the client checks its time limit, which is shorter while other clients wait. */
    private static final Duration RECHECK_INTERVAL = Duration.ofMillis(200);

    /** How often the client is told that its file is still being hashed. */
    private static final Duration WORKING_INTERVAL = Duration.ofSeconds(1);

    /** Each connection to the block server takes locked memory. A client needs one, and another if that breaks. */
    private static final int MOST_BLOCK_CONNECTIONS = 3;

    private final RdmaChannel client;
    private final ServedFolder folder;
    private final @Nullable Token token;
    private final Capacity capacity;
    private final DataInput requests;
    private long lastAnswer = System.nanoTime();

    Upload(RdmaChannel client, ServedFolder folder, @Nullable Token token, Capacity capacity) {
        this.client = client;
        this.folder = folder;
        this.token = token;
        this.capacity = capacity;
        requests = new DataInputStream(new Requests(client.inputStream()));
    }

    /**
     * Returns the name of the file that the client has read.
     *
     * @throws RuntimeException if the client is refused. It has been told why.
     */
    String run() throws IOException, InterruptedException {
        client.setReadTimeout(RECHECK_INTERVAL);
        try {
            if (!requests.readUTF().equals(Protocol.NAME)) {
                throw new Failure("This server speaks " + Protocol.NAME + ". Use one release of verbs4j at both ends.");
            }
            byte[] challenge = newSecret();
            grant(out -> out.write(challenge));
            String name = requests.readUTF();
            boolean hasToken =
                    requests.readBoolean() && accepts(Protocol.readBytes(requests, Protocol.SECRET_BYTES), challenge);
            if (name.length() > Protocol.LONGEST_NAME) {
                throw new Failure("A name has at most " + Protocol.LONGEST_NAME + " characters.");
            }
            try (Inode file = folder.find(name, hasToken)) {
                serveFile(name, file);
            }
            return name;
        } catch (RuntimeException refusal) {
            try {
                answer(out -> out.writeUTF(requireNonNullElse(refusal.getMessage(), refusal.toString())));
            } catch (IOException gone) {
                // The server's log should give the cause, also when the client did not wait for it.
                refusal.addSuppressed(gone);
            }
            throw refusal;
        }
    }

    /** A server that has no token takes the client for one that has none either. */
    private boolean accepts(byte[] proof, byte[] challenge) {
        if (token != null && !MessageDigest.isEqual(proof, token.proofFor(challenge))) {
            throw new Failure("The token in --token-file is not the one that this server has.");
        }
        return token != null;
    }

    private void serveFile(String name, Inode file) throws IOException, InterruptedException {
        if (!Files.isReadable(file.path())) {
            throw new Failure("The user that runs this server may not read '" + name + "'.");
        }
        Version version = versionOf(file);
        byte[] credential = newSecret();
        try (BlockServer blocks = listenFor(credential)) {
            grant(new Offer(version, file.mode(), blocks.localAddress().getPort(), credential));
            for (long offset = requests.readLong(); offset != version.size(); ) {
                requireUnchanged(name, file, version);
                offset = exportPart(blocks, file, offset, version.size());
            }
        }
        try (FileChannel bytes = FileChannel.open(file.path())) {
            byte[] checksum = Checksum.of(bytes, version.size(), this::sayWorking);
            requireUnchanged(name, file, version);
            grant(out -> out.write(checksum));
        }
    }

    /**
     * Keys can be guessed, so whoever is connected to a block server can read all that it exports. Each client
     * therefore gets one of its own, which has its own protection domain.
     */
    private BlockServer listenFor(byte[] credential) throws InterruptedException {
        AtomicInteger connections = new AtomicInteger();
        return BlockServer.builder()
                .admit((_, shown) -> MessageDigest.isEqual(shown, credential)
                        && connections.incrementAndGet() <= MOST_BLOCK_CONNECTIONS)
                .listen(new InetSocketAddress(client.localAddress().getAddress(), 0));
    }

    /** Returns the offset that the client asks for next. */
    private long exportPart(BlockServer blocks, Inode file, long offset, long size) throws IOException {
        if (offset < 0 || offset > size) {
            throw new Failure("A file of " + size + " bytes has no offset " + offset + ".");
        }
        int room = capacity.takePart();
        try (Export part = blocks.export(file.path(), offset, Math.min(size - offset, room))) {
            grant(out -> out.write(part.ticket().toBytes()));
            return requests.readLong();
        } finally {
            capacity.releasePart(room);
        }
    }

    private static Version versionOf(Inode file) throws IOException {
        BasicFileAttributes attributes = file.attributes();
        return new Version(attributes.size(), attributes.lastModifiedTime().to(NANOSECONDS));
    }

    private static void requireUnchanged(String name, Inode file, Version offered) throws IOException {
        if (!versionOf(file).equals(offered)) {
            throw new Failure(Protocol.changed(name));
        }
    }

    /** Keeps the client from timing out. It fails if the client has gone, which ends the hashing. */
    private void sayWorking() throws IOException {
        if (System.nanoTime() - lastAnswer > WORKING_INTERVAL.toNanos()) {
            answer(out -> out.writeUTF(Protocol.WORKING));
        }
    }

    private void grant(Protocol.Message contents) throws IOException {
        answer(out -> {
            out.writeUTF(Protocol.GRANTED);
            contents.writeTo(out);
        });
    }

    private void answer(Protocol.Message message) throws IOException {
        Protocol.send(client, message);
        lastAnswer = System.nanoTime();
    }

    private static byte[] newSecret() {
        byte[] secret = new byte[Protocol.SECRET_BYTES];
        RANDOM.nextBytes(secret);
        return secret;
    }

    /** The client's bytes. The time limit is for a whole request, so sending it slowly does not keep a place. */
    private final class Requests extends InputStream {
        private final InputStream bytes;

        Requests(InputStream bytes) {
            this.bytes = bytes;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            while (bytes.available() > 0
                    || System.nanoTime() - lastAnswer
                            < capacity.requestTimeout().toNanos()) {
                try {
                    return bytes.read(target, offset, length);
                } catch (SocketTimeoutException nothingYet) {
                    // The time limit may have changed.
                }
            }
            throw new SocketTimeoutException("It has stalled, and is dropped. A fetch goes on when it wakes.");
        }
    }
}
