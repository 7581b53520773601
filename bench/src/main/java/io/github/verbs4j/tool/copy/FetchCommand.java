package io.github.verbs4j.tool.copy;

import io.github.verbs4j.blocks.BlockException;
import io.github.verbs4j.tool.cli.BadUsage;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.FileName;
import io.github.verbs4j.tool.cli.Subcommand;
import io.github.verbs4j.tool.report.Progress;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;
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
    @Parameters(index = "0", paramLabel = "HOST[:PORT]", description = "The server. Its port is 18516 unless given.")
    private String server = "";

    @Parameters(index = "1", paramLabel = "NAME", description = "The file's path within the served directory.")
    private FileName name = new FileName(".");

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Where to put it, or a directory for it (default: the last part of NAME). "
                    + "A file that is there keeps its mode and links, and changes only once the copy is whole.")
    private Path output = Path.of("");

    @Option(names = "--token-file", paramLabel = "FILE", description = "The server's token, for its private files.")
    private @Nullable Path tokenFile;

    @Override
    public Integer call() throws InterruptedException {
        InetSocketAddress address = Addresses.resolveWithPort(server, Protocol.DEFAULT_PORT);
        BadUsage.unless(name.text().length() <= Protocol.LONGEST_NAME, "NAME is too long.");
        Token token = tokenFile == null ? null : Token.read(tokenFile);
        Path target = target();
        try (Destination destination = new Destination(target)) {
            Download download = new Download(address, name.text(), token, destination.file());
            byte[] checksum;
            try (Progress _ = Progress.showBar(err(), download::size, download::received)) {
                checksum = download.run(this::warn);
            }
            destination.commit(download.mode());
            out().println(target + ": " + download.size() + " bytes, SHA-256 "
                    + HexFormat.of().formatHex(checksum));
        } catch (EOFException cut) {
            throw new Failure(server + " hung up. Is `verbs4j serve` what listens there?", cut);
        } catch (IOException | BlockException failure) {
            throw Failure.of(failure);
        }
        return ExitCode.OK;
    }

    private Path target() {
        String last = name.text().substring(name.text().lastIndexOf('/') + 1);
        BadUsage.unless(!last.matches("\\.{0,2}"), "'" + name.text() + "' does not end in the name of a file.");
        return Files.isDirectory(output) ? output.resolve(last) : output;
    }
}
