package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.DeviceFixture.PATIENCE;
import static io.github.verbs4j.testing.DeviceFixture.eventually;
import static io.github.verbs4j.testing.DeviceFixture.random;
import static io.github.verbs4j.testing.DeviceFixture.result;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Rig;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/**
 * Gives the same seeded calls to a pair of sockets on RDMA and a pair of the JDK's on TCP, and compares every outcome.
 * The differences that the manual lists are the only ones that it allows for.
 */
final class SocketComparison {
    static final int PROGRAMS = Integer.getInteger("verbs4j.programs", Rig.isThorough() ? 2000 : 150);
    private static final int CALLS = 25;

    /** So few bytes are unread at a time that TCP's writes never block. */
    private static final int MOST_UNREAD = 40_000;

    /** Both ends write from it, so a write that changed it would show. */
    private static final byte[] SHARED = random(MOST_UNREAD, 1);

    private interface Call {
        Object on(Socket socket) throws Exception;
    }

    /** One end of the connection, on both transports. */
    private static final class End {
        final Socket tcp;
        final Socket rdma;
        final List<Socket> both;
        final Map<Socket, InputStream> inputs = new HashMap<>();
        final Map<Socket, OutputStream> outputs = new HashMap<>();
        End peer;

        /** How many bytes the peer has written that this end has not read. */
        int unread;

        /** Whether closing resets the connection, or waits. */
        int linger = -1;

        boolean hasFailedWrite;

        End(Socket tcp, Socket rdma) throws IOException {
            this.tcp = tcp;
            this.rdma = rdma;
            both = List.of(tcp, rdma);
            for (Socket socket : both) {
                inputs.put(socket, socket.getInputStream());
                outputs.put(socket, socket.getOutputStream());
            }
        }

        boolean hasEndedOutput() {
            return tcp.isClosed() || tcp.isOutputShutdown();
        }
    }

    private final List<String> history = new ArrayList<>();
    private Random random;

    void run(ServerSocket tcpServer, ServerSocket rdmaServer, Callable<Socket> connectByRdma) throws Exception {
        long firstSeed = Long.getLong("verbs4j.firstSeed", 0);
        for (long seed = firstSeed; seed < firstSeed + PROGRAMS; seed++) {
            random = new Random(seed);
            history.clear();
            history.add("seed " + seed);
            try (Socket tcpClient = new Socket(tcpServer.getInetAddress(), tcpServer.getLocalPort());
                    Socket tcpAccepted = tcpServer.accept();
                    Socket rdmaClient = connectByRdma.call();
                    Socket rdmaAccepted = rdmaServer.accept()) {
                End client = new End(tcpClient, rdmaClient);
                End server = new End(tcpAccepted, rdmaAccepted);
                client.peer = server;
                server.peer = client;
                for (int call = 0; call < CALLS; call++) {
                    boolean atClient = random.nextBoolean();
                    history.add(atClient ? "client:" : "server:");
                    step(atClient ? client : server);
                }
            }
        }
    }

    private void step(End end) throws Exception {
        int choice = random.nextInt(100);
        if (choice < 33) {
            write(end);
        } else if (choice < 70) {
            read(end);
        } else if (choice < 74) {
            compare("shutdownOutput", end, socket -> shutDown(end, socket::shutdownOutput));
        } else if (choice < 76) {
            compare("shutdownInput", end, socket -> shutDown(end, socket::shutdownInput));
        } else if (choice < 81) {
            // An abort drops what is still on its way.
            awaitArrival(end.peer);
            compare("close", end, socket -> run(socket::close));
        } else if (choice < 94) {
            setOption(end);
        } else {
            compare(
                    "state",
                    end,
                    socket -> List.of(
                            socket.isBound(),
                            socket.isConnected(),
                            socket.isClosed(),
                            socket.isInputShutdown(),
                            socket.isOutputShutdown(),
                            socket.getLocalPort() > 0));
        }
    }

    private static Object run(Closeable action) throws IOException {
        action.close();
        return "done";
    }

    /** Once the peer has gone, whether TCP's shutdown fails depends on whether a reset has come. */
    private static Object shutDown(End end, Closeable shutdown) throws IOException {
        return end.peer.tcp.isClosed() ? "not tried" : run(shutdown);
    }

    private void write(End end) throws Exception {
        int size = Math.min(random.nextInt(1 << random.nextInt(16)), MOST_UNREAD - end.peer.unread);
        int offset = random.nextInt(SHARED.length - size + 1);
        boolean toNobody = end.peer.tcp.isClosed() || (end.peer.tcp.isInputShutdown() && end.peer.hasEndedOutput());
        if (toNobody && size > 0) {
            // How many writes are taken before the refusal is a matter of timing, on TCP too.
            if (end.peer.tcp.isClosed()) {
                compare("write until refused", end, socket -> writeUntilRefused(end.outputs.get(socket)));
                end.hasFailedWrite = true;
            }
            return;
        }
        Call write = socket -> run(() -> end.outputs.get(socket).write(SHARED, offset, size));
        if (compare("write " + size, end, onSomeThread(write)).startsWith("done")) {
            end.peer.unread += size;
        }
    }

    private static Object writeUntilRefused(OutputStream output) throws Exception {
        for (long deadline = System.nanoTime() + PATIENCE.toNanos(); System.nanoTime() - deadline < 0; ) {
            output.write(1);
            Thread.sleep(1);
        }
        return "never refused";
    }

    private void read(End end) throws Exception {
        awaitArrival(end);
        awaitArrival(end.peer);
        boolean wasReset = end.peer.tcp.isClosed() && end.peer.linger == 0;
        if (wasReset && end.hasFailedWrite && end.unread == 0) {
            // TCP tells only one call of a reset, and a later read finds what looks like an orderly end.
            return;
        }
        boolean hasAnswer = end.unread > 0 || end.peer.hasEndedOutput();
        int size = random.nextInt(1 << random.nextInt(17));
        Call read = socket -> {
            // The virtual thread has been interrupted. With a short timeout, either could end its wait.
            boolean endsByItself = hasAnswer
                    || socket.isInputShutdown()
                    || Thread.currentThread().isVirtual();
            if (!socket.isClosed()) {
                socket.setSoTimeout(endsByItself ? (int) PATIENCE.toMillis() : 1);
            }
            byte[] bytes = new byte[size];
            try {
                return end.inputs.get(socket).read(bytes) + " " + Arrays.hashCode(bytes);
            } finally {
                // The JDK looks at a short timeout before it looks whether the socket has been closed since.
                if (!socket.isClosed()) {
                    socket.setSoTimeout(0);
                }
            }
        };
        // An interrupt ends a read that waits for the end to come, and for how long it does is a matter of timing.
        boolean endIsNext = hasAnswer && end.unread == 0;
        String outcome = compare("read " + size, end, endIsNext ? read : onSomeThread(read));
        if (Character.isDigit(outcome.charAt(0))) {
            end.unread -= Integer.parseInt(outcome.split(" ")[0]);
        }
    }

    /** This is also the comparison of {@code available}. */
    private void awaitArrival(End end) throws InterruptedException {
        for (Socket socket : end.both) {
            eventually(end.unread + " bytes are available after " + history, () -> {
                try {
                    return socket.isClosed()
                            || socket.isInputShutdown()
                            || end.inputs.get(socket).available() == end.unread;
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        }
    }

    private void setOption(End end) throws Exception {
        int value = List.of(-1, 0, 1, 8, 70_000).get(random.nextInt(5));
        boolean on = random.nextBoolean();
        switch (random.nextInt(6)) {
            case 0 -> {
                compare(
                        "SO_LINGER " + value,
                        end,
                        socket -> socket.setOption(StandardSocketOptions.SO_LINGER, value)
                                .getSoLinger());
                end.linger = end.tcp.isClosed() ? end.linger : value;
            }
            case 1 ->
                compare(
                        "SO_KEEPALIVE",
                        end,
                        socket -> socket.setOption(StandardSocketOptions.SO_KEEPALIVE, on)
                                .getKeepAlive());
            case 2 ->
                compare(
                        "TCP_NODELAY",
                        end,
                        socket -> socket.getTcpNoDelay() + " "
                                + socket.setOption(StandardSocketOptions.TCP_NODELAY, on)
                                        .getTcpNoDelay());
            case 3 ->
                compare(
                        "IP_TOS " + value,
                        end,
                        socket -> socket.setOption(StandardSocketOptions.IP_TOS, value) == socket);
            case 4 ->
                compare(
                        "SO_SNDBUF",
                        end,
                        socket -> socket.setOption(StandardSocketOptions.SO_SNDBUF, on ? 200_000 : -1) == socket);
            default ->
                compare(
                        "SO_RCVBUF",
                        end,
                        socket ->
                                socket.setOption(StandardSocketOptions.SO_RCVBUF, on ? Integer.valueOf(200_000) : null)
                                        == socket);
        }
    }

    /** Makes the call as it is, or on an interrupted thread of either kind. */
    private Call onSomeThread(Call call) {
        int kind = random.nextInt(12);
        if (kind > 1) {
            return call;
        }
        history.add(kind == 0 ? "on an interrupted virtual thread," : "on an interrupted platform thread,");
        return socket -> {
            FutureTask<String> task = new FutureTask<>(() -> {
                Thread.currentThread().interrupt();
                return outcome(call, socket) + " interrupted: " + Thread.interrupted();
            });
            (kind == 0 ? Thread.ofVirtual() : Thread.ofPlatform()).start(task);
            return result(task);
        };
    }

    private String compare(String name, End end, Call call) {
        String expected = outcome(call, end.tcp);
        history.add(name + " gives " + expected);
        assertThat(outcome(call, end.rdma)).as("after %s", history).isEqualTo(expected);
        return expected;
    }

    private static String outcome(Call call, Socket socket) {
        try {
            return String.valueOf(call.on(socket));
        } catch (Exception failure) {
            return failure.getClass().getSimpleName();
        }
    }
}
