package io.github.verbs4j.tool.copy;

import io.github.verbs4j.stream.RdmaServerChannel;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.Subcommand;
import io.github.verbs4j.tool.cli.ThisProcess;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Let `verbs4j fetch` read the files of a directory by RDMA, until interrupted. "
                + "Anyone who reaches the port gets those that every local user can read. The rest need the token.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j serve /data                      on every RDMA device",
            "  verbs4j serve /data --bind 192.0.2.1     on one",
            "  verbs4j serve /data --token-file token   with its private files, for whoever has a copy of token"
        })
public final class ServeCommand extends Subcommand {
    @Parameters(paramLabel = "DIRECTORY")
    private Path directory = Path.of("");

    @Option(
            names = {"-p", "--port"},
            description = "The port to listen on, or 0 for a free one (default: ${DEFAULT-VALUE}).")
    private int port = Protocol.DEFAULT_PORT;

    @Option(names = "--bind", paramLabel = "HOST", description = "Listen at this address only.")
    private String host = "0.0.0.0";

    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            description =
                    "Give the private files too, to clients that have this secret. " + Token.RECIPE + " makes one.")
    private @Nullable Path tokenFile;

    @Override
    public Integer call() {
        ServedFolder folder = ServedFolder.of(directory);
        Capacity capacity = new Capacity(ThisProcess.lockedMemoryLimit());
        try {
            FileServer server = new FileServer(folder, token(), capacity, out()::println, this::warn);
            try (RdmaServerChannel listener =
                    RdmaServerChannel.listen(Addresses.resolve(host, port), FileServer.STREAM)) {
                boolean givesNothing = !folder.isPublic() && tokenFile == null;
                out().println("Serving " + folder.root() + " on " + Addresses.format(listener.localAddress()));
                if (givesNothing) {
                    warn("not every user may enter that directory, so its files are private. Give --token-file.");
                }
                server.run(listener);
            }
        } catch (InterruptedException | ClosedByInterruptException stopped) {
            // That is how it ends.
        } catch (IOException failure) {
            throw Failure.of(failure);
        }
        return ExitCode.OK;
    }

    private @Nullable Token token() throws IOException {
        if (tokenFile == null) {
            return null;
        }
        Token token = Token.read(tokenFile);
        // It would be no secret on this host, and in the served directory it would be given to anyone.
        if (Files.getPosixFilePermissions(tokenFile).contains(PosixFilePermission.OTHERS_READ)) {
            throw new Failure("Every user may read the token in '" + tokenFile + "'. Run 'chmod o-r' on it.");
        }
        return token;
    }
}
