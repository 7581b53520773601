package io.github.verbs4j.tool.copy;

import io.github.verbs4j.stream.RdmaChannel;
import io.github.verbs4j.stream.RdmaServerChannel;
import io.github.verbs4j.stream.StreamOptions;
import io.github.verbs4j.tool.cli.Failure;
import io.github.verbs4j.tool.cli.Subcommand;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.time.Duration;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = "Join standard input and output to an RDMA stream, as netcat does for TCP. "
                + "The peer may be any program that speaks rsockets.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  verbs4j cat -l 0.0.0.0 7000 </dev/null >copy.tar   wait for one peer, on any device",
            "  tar c data | verbs4j cat server1 7000              send to it"
        })
public final class CatCommand extends Subcommand {
    private static final int BUFFER_BYTES = 64 << 10;

    /** How long the peer may take over the last bytes, once both directions have ended. */
    private static final Duration LINGER = Duration.ofDays(1);

    @Option(
            names = {"-l", "--listen"},
            description = "Wait for one peer instead of connecting. With port 0, a free one is taken and printed.")
    private boolean listen;

    @Parameters(index = "0", paramLabel = "HOST", description = "The name or IP address of an RDMA interface.")
    private String host = "";

    @Parameters(index = "1", paramLabel = "PORT")
    private int port;

    @Override
    public Integer call() throws InterruptedException {
        InetSocketAddress address = Addresses.resolve(host, port);
        try {
            RdmaChannel peer = listen ? accept(address) : RdmaChannel.connect(address);
            // Unless all goes well and join closes it, the peer must find it reset, not ended: also after a signal.
            Runnable reset = () -> {
                boolean _ = peer.close(Duration.ZERO);
            };
            Runtime.getRuntime().addShutdownHook(new Thread(reset));
            try {
                join(peer);
            } finally {
                reset.run();
            }
        } catch (IOException failure) {
            throw Failure.of(failure);
        }
        return ExitCode.OK;
    }

    private RdmaChannel accept(InetSocketAddress address) throws IOException {
        try (RdmaServerChannel listener =
                RdmaServerChannel.listen(address, StreamOptions.defaults().withBacklog(1))) {
            if (port == 0) {
                err().println("Listening on " + Addresses.format(listener.localAddress()));
            }
            return listener.accept();
        }
    }

    /** The first direction to fail ends both. */
    private static void join(RdmaChannel peer) throws IOException, InterruptedException {
        CompletionService<Long> directions = new ExecutorCompletionService<>(
                task -> Thread.ofPlatform().daemon().start(task));
        Future<Long> _ = directions.submit(() -> {
            long sent = copy(new FileInputStream(FileDescriptor.in).getChannel(), peer);
            peer.shutdownOutput();
            return sent;
        });
        Future<Long> _ = directions.submit(() -> copy(peer, new FileOutputStream(FileDescriptor.out).getChannel()));
        try {
            Long _ = directions.take().get();
            Long _ = directions.take().get();
        } catch (ExecutionException failure) {
            throw failure.getCause() instanceof IOException cause ? cause : new IOException(failure.getCause());
        }
        if (!peer.close(LINGER)) {
            throw new IOException("The connection ended before the peer had taken all the input.");
        }
    }

    private static long copy(ReadableByteChannel source, WritableByteChannel target) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocateDirect(BUFFER_BYTES);
        long total = 0;
        while (source.read(buffer.clear()) >= 0) {
            for (buffer.flip(); buffer.hasRemaining(); ) {
                total += target.write(buffer);
            }
        }
        return total;
    }
}
