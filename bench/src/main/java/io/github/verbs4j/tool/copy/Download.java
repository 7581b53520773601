package io.github.verbs4j.tool.copy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.blocks.BlockClient;
import io.github.verbs4j.blocks.BlockException;
import io.github.verbs4j.blocks.Ticket;
import io.github.verbs4j.blocks.Transfer;
import io.github.verbs4j.cm.ConnectionException;
import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.copy.Protocol.Offer;
import io.github.verbs4j.tool.copy.Protocol.Version;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The client's side of the {@link Protocol}. If the server drops it, it connects again and goes on where it was. */
final class Download {
    /** Enough to keep a link full, and within the usual locked-memory limit of 8 MiB. */
    private static final long BUDGET = 4 << 20;

    private static final Duration ANSWER_TIMEOUT = Duration.ofMinutes(5);
    private static final Duration RETRY_INTERVAL = Duration.ofMillis(250);

    /** How many connections in a row may break without having brought a byte. */
    private static final int MOST_BREAKS = 5;

    /** The server has no place for this client now. */
    private static final class Busy extends IOException {
        private static final long serialVersionUID = 1;
    }

    private final InetSocketAddress address;
    private final String name;
    private final @Nullable Token token;
    private final FileChannel file;

    /** It outlives a connection, so that the copy is hashed once however often the server is asked for its hash. */
    private @Nullable FutureTask<byte[]> ownChecksum;

    /** Each later connection must offer the same version of the file. */
    private volatile @Nullable Offer firstOffer;

    private volatile long received;

    Download(InetSocketAddress address, String name, @Nullable Token token, FileChannel file) {
        this.address = address;
        this.name = name;
        this.token = token;
        this.file = file;
    }

    /** The file's size, or 0 until the server has told it. Any thread may ask. */
    long size() {
        Offer offer = firstOffer;
        return offer == null ? 0 : offer.version().size();
    }

    /** Any thread may ask. */
    long received() {
        return received;
    }

    /** The mode of the server's file, once {@link #run} has returned. */
    int mode() {
        return requireNonNull(firstOffer).mode();
    }

    /** Returns the checksum of a copy that the server has confirmed. */
    byte[] run(Consumer<String> warnings) throws IOException, InterruptedException {
        boolean hasWaited = false;
        for (int breaks = 0; ; Thread.sleep(RETRY_INTERVAL)) {
            long before = received;
            RdmaChannel server = RdmaChannel.connect(address, FileServer.STREAM);
            try (server) {
                server.setReadTimeout(ANSWER_TIMEOUT);
                return exchange(server);
            } catch (Busy busy) {
                if (!hasWaited) {
                    warnings.accept("the server is busy. Waiting for a place.");
                    hasWaited = true;
                }
            } catch (EOFException | SocketException | BlockException | ConnectionException broken) {
                breaks = received > before ? 0 : breaks + 1;
                if (breaks == MOST_BREAKS) {
                    throw broken;
                }
            }
        }
    }

    private byte[] exchange(RdmaChannel server) throws IOException, InterruptedException {
        Offer offer = askForOffer(server, name, token);
        Offer earliest = requireNonNullElse(firstOffer, offer);
        firstOffer = earliest;
        Version version = offer.version();
        if (!version.equals(earliest.version())) {
            throw new Failure(Protocol.changed(name));
        }
        if (received < version.size()) {
            try (BlockClient blocks = BlockClient.builder()
                    .budget(BUDGET)
                    .credential(offer.credential())
                    .connect(new InetSocketAddress(address.getAddress(), offer.port()))) {
                while (received < version.size()) {
                    readPart(blocks, askForPart(server, received));
                }
            }
        }
        return confirm(server);
    }

    static Offer askForOffer(RdmaChannel server, String name, @Nullable Token token) throws IOException {
        byte[] challenge = Protocol.readBytes(ask(server, out -> out.writeUTF(Protocol.NAME)), Protocol.SECRET_BYTES);
        return Offer.readFrom(ask(server, out -> {
            out.writeUTF(name);
            out.writeBoolean(token != null);
            if (token != null) {
                out.write(token.proofFor(challenge));
            }
        }));
    }

    static Ticket askForPart(RdmaChannel server, long offset) throws IOException {
        return Ticket.fromBytes(Protocol.readBytes(ask(server, out -> out.writeLong(offset)), Ticket.BYTES));
    }

    static byte[] askForChecksum(RdmaChannel server, long size) throws IOException {
        return Protocol.readBytes(ask(server, out -> out.writeLong(size)), Checksum.BYTES);
    }

    private void readPart(BlockClient blocks, Ticket part) throws InterruptedException {
        if (part.size() == 0 || part.size() > size() - received) {
            throw new Failure("The server gave " + part + " for the last " + (size() - received) + " bytes of a file.");
        }
        long offset = received;
        Transfer transfer = blocks.fetch(part, file, offset);
        try {
            transfer.get();
        } catch (ExecutionException failure) {
            throw unchecked(failure);
        } finally {
            // Bytes reach the file in order, so those that came before a failure need not be fetched again.
            received = offset + transfer.transferredBytes();
        }
    }

    /** Both ends hash at the same time. */
    private byte[] confirm(RdmaChannel server) throws IOException, InterruptedException {
        if (ownChecksum == null) {
            ownChecksum = new FutureTask<>(() -> Checksum.of(file, size(), () -> {}));
            Thread.ofPlatform().name("verbs4j-checksum").daemon().start(ownChecksum);
        }
        byte[] servers = askForChecksum(server, size());
        try {
            if (!Arrays.equals(ownChecksum.get(), servers)) {
                throw new Failure("The copy's checksum is not the server's. " + Protocol.changed(name));
            }
        } catch (ExecutionException failure) {
            throw unchecked(failure);
        }
        return servers;
    }

    /** A failure of the connection is tried again. One of the local file becomes a {@link Failure}, which is not. */
    private static RuntimeException unchecked(ExecutionException failure) {
        Throwable cause = requireNonNullElse(failure.getCause(), failure);
        return cause instanceof BlockException remote ? remote : Failure.of(cause);
    }

    /** Returns the stream at the contents of the answer. */
    private static DataInput ask(RdmaChannel server, Protocol.Message request) throws IOException {
        try {
            Protocol.send(server, request);
        } catch (SocketException closed) {
            // A busy server answers and closes without reading. Any other cause fails the read too.
        }
        DataInput answer = new DataInputStream(server.inputStream());
        String status = answer.readUTF();
        while (status.equals(Protocol.WORKING)) {
            status = answer.readUTF();
        }
        return switch (status) {
            case Protocol.GRANTED -> answer;
            case Protocol.BUSY -> throw new Busy();
            default -> throw new Failure("The server says: " + Protocol.printable(status));
        };
    }
}
