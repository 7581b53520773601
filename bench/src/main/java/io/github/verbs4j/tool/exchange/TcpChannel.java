package io.github.verbs4j.tool.exchange;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.github.verbs4j.tool.cli.Failure;
import java.io.IOException;
import java.io.PushbackInputStream;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import jdk.net.ExtendedSocketOptions;

/** The exchange over a TCP connection. */
public final class TcpChannel implements Channel {
    private static final byte[] DONE = "done\0".getBytes(US_ASCII);
    private static final int KEEP_ALIVE_PROBES = 3;

    private final Socket socket;
    private final PushbackInputStream input;

    private TcpChannel(Socket socket, Duration patience) throws IOException {
        this.socket = socket;
        input = new PushbackInputStream(socket.getInputStream());
        socket.setTcpNoDelay(true);
        // A host that loses power closes nothing, and a server may be waiting out a long run.
        int interval = Math.clamp(patience.toSeconds() / (KEEP_ALIVE_PROBES + 1), 1, 60);
        socket.setKeepAlive(true);
        socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, interval);
        socket.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, interval);
        socket.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, KEEP_ALIVE_PROBES);
    }

    /** Waits for one client, for as long as it takes. */
    public static TcpChannel accept(InetSocketAddress local, Duration patience, Runnable listening) {
        try (ServerSocket listener = new ServerSocket()) {
            listener.bind(local);
            listening.run();
            return new TcpChannel(listener.accept(), patience);
        } catch (IOException e) {
            throw new Failure(
                    "Cannot listen on port " + local.getPort() + ": " + e.getMessage() + ". Choose another with -p"
                            + (local.getAddress().isAnyLocalAddress() ? "." : ", and check --bind_source_ip."),
                    e);
        }
    }

    /** Returns nothing if nobody listens there. */
    public static Optional<TcpChannel> connect(
            InetSocketAddress server, Optional<InetAddress> source, Duration patience) {
        Socket socket = new Socket();
        try {
            if (source.isPresent()) {
                socket.bind(new InetSocketAddress(source.get(), 0));
            }
            socket.connect(server, millis(patience.toNanos()));
            return Optional.of(new TcpChannel(socket, patience));
        } catch (ConnectException refused) {
            return Optional.empty();
        } catch (IOException e) {
            throw new Failure(
                    "Cannot reach " + server.getHostString()
                            + source.map(own -> " from " + own.getHostAddress()).orElse("") + ": " + e.getMessage()
                            + ". Check the address, and any firewall on port " + server.getPort() + ".",
                    e);
        }
    }

    public InetAddress peer() {
        return socket.getInetAddress();
    }

    @Override
    public void write(byte[] record) {
        try {
            socket.getOutputStream().write(record);
        } catch (IOException e) {
            throw PeerFailure.gone();
        }
    }

    @Override
    public byte[] read(int length, Duration patience) {
        byte[] record = new byte[length];
        // One deadline for the whole record, so that a trickle of bytes cannot stretch it.
        long deadline = System.nanoTime() + patience.toNanos();
        try {
            for (int filled = 0; filled < length; ) {
                long left = deadline - System.nanoTime();
                // The wait for an endless run is beyond any timeout that a socket has.
                socket.setSoTimeout(millis(left) == Integer.MAX_VALUE ? 0 : millis(left));
                int count = input.read(record, filled, length - filled);
                if (count < 0) {
                    throw PeerFailure.gone();
                }
                filled += count;
            }
            return record;
        } catch (SocketTimeoutException e) {
            throw PeerFailure.silent(patience);
        } catch (IOException e) {
            throw PeerFailure.gone();
        }
    }

    @Override
    public void writeKeys(Keys keys) {
        write(keys.toText());
    }

    @Override
    public Keys readKeys(Duration patience) {
        byte[] head = read(Keys.SHORT_TEXT_BYTES, patience);
        boolean ended = new String(head, US_ASCII).indexOf('\0') >= 0;
        return Keys.fromText(
                ended
                        ? head
                        : ByteBuffer.allocate(Keys.LONG_TEXT_BYTES)
                                .put(head)
                                .put(read(Keys.LONG_TEXT_BYTES - head.length, patience))
                                .array());
    }

    @Override
    public boolean hasEnded() {
        try {
            socket.setSoTimeout(1);
            int next = input.read();
            if (next >= 0) {
                input.unread(next);
            }
            return next < 0;
        } catch (IOException e) {
            return !(e instanceof SocketTimeoutException);
        }
    }

    @Override
    public void signOff(Duration patience) {
        try {
            write(DONE);
            // Closing with bytes unread would reset the connection, and could cost the peer our last record.
            read(DONE.length, patience);
        } catch (PeerFailure gone) {
            // It had everything that it needed.
        }
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static int millis(long nanos) {
        return Math.clamp(TimeUnit.NANOSECONDS.toMillis(nanos), 1, Integer.MAX_VALUE);
    }
}
