package io.github.verbs4j.tool.copy;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.blocks.BlockClient;
import io.github.verbs4j.blocks.BlockException;
import io.github.verbs4j.blocks.Transfer;
import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.Subcommand;
import io.github.verbs4j.tool.report.Progress;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Copy a file from `verbs4j serve` by RDMA, and check its SHA-256.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j fetch server1 models/large.bin            to ./large.bin",
            "  verbs4j fetch [2001:db8::1]:7000 a.txt -o b.txt   from another port, to another name"
        })
public final class FetchCommand extends Subcommand {
    /** Enough to keep a link full, and within the usual locked-memory limit of 8 MiB. */
    private static final long BUDGET = 4 << 20;

    private static final Duration ANSWER_TIMEOUT = Duration.ofMinutes(5);

    @Parameters(index = "0", paramLabel = "HOST[:PORT]", description = "The server. Its port is 18516 unless given.")
    private String server = "";

    @Parameters(index = "1", paramLabel = "NAME", description = "The file's path within the served directory.")
    private String name = "";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Where to put it, or a directory for it (default: the last part of NAME). "
                    + "A file that is there is replaced once the copy is whole.")
    private Path output = Path.of("");

    @Override
    public Integer call() throws InterruptedException {
        InetSocketAddress address = Addresses.resolveWithPort(server, Offer.DEFAULT_PORT);
        BadUsage.unless(name.length() <= Offer.LONGEST_NAME, "NAME is too long.");
        Path target = target();
        Path partial = target.resolveSibling(".verbs4j-" + UUID.randomUUID() + ".part");
        partial.toFile().deleteOnExit();
        try {
            try (FileChannel file = create(partial, target)) {
                String checksum = copy(address, file);
                file.force(false);
                Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
                out().println(target + ": " + file.size() + " bytes, SHA-256 " + checksum);
            } finally {
                Files.deleteIfExists(partial);
            }
        } catch (EOFException cut) {
            throw new Failure(server + " hung up. Is `verbs4j serve` what listens there?", cut);
        } catch (IOException | BlockException failure) {
            throw Failure.of(failure);
        }
        return ExitCode.OK;
    }

    private Path target() {
        Path target = output;
        if (Files.isDirectory(output)) {
            String last = name.substring(name.lastIndexOf('/') + 1);
            BadUsage.unless(!last.matches("\\.{0,2}"), "'" + name + "' does not end in the name of a file.");
            target = output.resolve(last);
        }
        if (Files.exists(target) && !Files.isRegularFile(target)) {
            throw new Failure(target + " is not a regular file, and would be replaced by one.");
        }
        return target;
    }

    private static FileChannel create(Path partial, Path target) throws IOException {
        try {
            return FileChannel.open(
                    partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE);
        } catch (NoSuchFileException | AccessDeniedException e) {
            throw new Failure("Cannot write " + target + ": its directory is missing, or not writable.", e);
        }
    }

    /** Returns the checksum. */
    private String copy(InetSocketAddress address, FileChannel file) throws IOException, InterruptedException {
        try (RdmaChannel control = RdmaChannel.connect(address)) {
            control.setReadTimeout(ANSWER_TIMEOUT);
            Offer offer = Offer.ask(control, name);
            long size = offer.ticket().size();
            try (BlockClient client = BlockClient.builder()
                    .budget(BUDGET)
                    .connect(new InetSocketAddress(address.getAddress(), offer.port()))) {
                await(client.fetch(offer.ticket(), file, 0), size);
            }
            byte[] own = Offer.digest(file, size);
            byte[] servers = new byte[Offer.DIGEST_BYTES];
            new DataInputStream(control.inputStream()).readFully(servers);
            if (!Arrays.equals(own, servers)) {
                throw new Failure("The copy's checksum is not the server's. Did the file change meanwhile?");
            }
            return HexFormat.of().formatHex(own);
        }
    }

    private void await(Transfer transfer, long size) throws InterruptedException {
        try (Progress _ = Progress.showBar(err(), size, transfer::transferredBytes)) {
            transfer.get();
        } catch (ExecutionException failure) {
            throw Failure.of(requireNonNullElse(failure.getCause(), failure));
        }
    }
}
