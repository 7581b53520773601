package io.github.verbs4j.tool.copy;

import static java.util.Objects.requireNonNullElse;

import io.github.verbs4j.blocks.BlockServer;
import io.github.verbs4j.blocks.Export;
import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.stream.RdmaServerChannel;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.Subcommand;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Let `verbs4j fetch` read the files of a directory by RDMA, until interrupted. "
                + "Anyone who reaches the port can read them.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j serve /data                     on every RDMA device",
            "  verbs4j serve /data --bind 192.0.2.1    on one"
        })
public final class ServeCommand extends Subcommand {
    /** How many clients are served at once. More wait. */
    private static final int MOST_CLIENTS = 256;

    private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(30);

    /** A block server uses one device, so each address that clients come to gets its own. It is its own lock. */
    private final Map<InetAddress, BlockServer> servers = new HashMap<>();

    @Parameters(paramLabel = "DIRECTORY")
    private Path directory = Path.of("");

    @Option(
            names = {"-p", "--port"},
            description = "The port to listen on, or 0 for a free one (default: ${DEFAULT-VALUE}).")
    private int port = Offer.DEFAULT_PORT;

    @Option(names = "--bind", paramLabel = "HOST", description = "Listen at this address only.")
    private String host = "0.0.0.0";

    @Override
    public Integer call() {
        ServedFolder folder = ServedFolder.of(directory);
        Semaphore room = new Semaphore(MOST_CLIENTS);
        ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
        try (RdmaServerChannel listener = RdmaServerChannel.listen(Addresses.resolve(host, port))) {
            out().println("Serving " + folder.root() + " on " + Addresses.format(listener.localAddress()));
            while (true) {
                room.acquire();
                accept(listener)
                        .ifPresentOrElse(client -> threads.execute(() -> serve(client, folder, room)), room::release);
            }
        } catch (InterruptedException | ClosedByInterruptException stopped) {
            return ExitCode.OK;
        } catch (IOException failure) {
            throw Failure.of(failure);
        } finally {
            threads.shutdownNow();
            threads.close();
            servers.values().forEach(BlockServer::close);
        }
    }

    private Optional<RdmaChannel> accept(RdmaServerChannel listener) throws IOException {
        try {
            return Optional.of(listener.accept());
        } catch (SocketException passing) {
            warn(String.valueOf(passing.getMessage()));
            return Optional.empty();
        }
    }

    private void serve(RdmaChannel client, ServedFolder folder, Semaphore room) {
        String peer = client.remoteAddress().getAddress().getHostAddress();
        try (client) {
            try {
                client.setReadTimeout(REQUEST_TIMEOUT);
                Path file = folder.find(Offer.readName(client));
                offer(client, file);
                out().println(peer + " was offered "
                        + Offer.printable(folder.root().relativize(file).toString()));
            } catch (RuntimeException refusal) {
                warn(peer + ": " + Offer.printable(String.valueOf(refusal.getMessage())));
                Offer.refuse(client, requireNonNullElse(refusal.getMessage(), refusal.toString()));
            }
        } catch (IOException | InterruptedException gone) {
            warn(peer + ": " + gone);
        } finally {
            room.release();
        }
    }

    private void offer(RdmaChannel client, Path file) throws IOException, InterruptedException {
        BlockServer server = serverAt(client.localAddress().getAddress());
        try (Export export = server.export(file);
                FileChannel bytes = FileChannel.open(file)) {
            new Offer(server.localAddress().getPort(), export.ticket()).send(client);
            client.outputStream().write(Offer.digest(bytes, export.size()));
            // The client closes when it has the file. Keep-alive finds one that has died.
            client.setReadTimeout(Duration.ZERO);
            int _ = client.inputStream().read();
        }
    }

    private BlockServer serverAt(InetAddress address) throws InterruptedException {
        synchronized (servers) {
            BlockServer server = servers.get(address);
            if (server == null) {
                server = BlockServer.listen(new InetSocketAddress(address, 0));
                servers.put(address, server);
            }
            return server;
        }
    }
}
