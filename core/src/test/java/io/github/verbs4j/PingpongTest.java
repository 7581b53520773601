package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.address.Gid;
import io.github.verbs4j.address.QueuePairAddress;
import io.github.verbs4j.address.RouteHeader;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Exchanges messages with rdma-core's example programs, through their own TCP handshake. */
class PingpongTest extends DeviceFixture {
    private static final int ROUNDS = 20;
    private static final int SIZE = 1000;
    private static final int QUEUE_KEY = 0x11111111;
    private static final int RECORD = "0000:000000:000000:00000000000000000000000000000000\0".length();
    private static final AtomicInteger PORTS = new AtomicInteger(18_600);

    @ParameterizedTest
    @CsvSource({"rc,true", "rc,false", "uc,true", "uc,false", "ud,true", "ud,false", "srq,true", "srq,false"})
    void exchangesMessages(String kind, boolean serve) throws Exception {
        int port = PORTS.incrementAndGet();
        List<String> command = new ArrayList<>(List.of(
                "ibv_" + kind + "_pingpong",
                "-d",
                Rig.deviceName(),
                "-p",
                "" + port,
                "-n",
                "" + ROUNDS,
                "-s",
                "" + SIZE,
                "-e",
                "-g",
                "" + context.defaultPort().defaultGid().orElseThrow().index()));
        command.addAll(kind.equals("srq") ? List.of("-q", "1") : List.of());
        command.addAll(serve ? List.of("127.0.0.1") : List.of());
        QueuePair pair = switch (kind) {
            case "ud" -> domain.udQueuePair().queueKey(QUEUE_KEY).create();
            case "uc" -> domain.ucQueuePair().create();
            case "srq" ->
                domain.rcQueuePair()
                        .sharedReceives(domain.sharedReceiveQueue().create())
                        .create();
            default -> domain.rcQueuePair().create();
        };
        int header = pair instanceof UdQueuePair ? RouteHeader.BYTES : 0;
        MemoryRegion target = blank((long) ROUNDS * (SIZE + header));
        RequestQueue receiver =
                pair.sharedReceives().isPresent() ? pair.sharedReceives().get() : pair;
        for (int round = 0; round < ROUNDS; round++) {
            receiver.receive(round, target, (long) round * (SIZE + header), SIZE + header);
        }

        try (ServerSocket listener = serve ? new ServerSocket(port, 1, InetAddress.getLoopbackAddress()) : null;
                Program peer = Program.start(Program.command(command));
                Socket socket = serve ? listener.accept() : dial(port)) {
            play(pair, handshake(socket, pair, serve, kind.equals("srq") ? 256 : 1), serve, header);
            assertThat(peer.succeed()).contains(ROUNDS + " iters in");
        }
        // The programs send from the buffer that they receive into, so after their first message they echo ours.
        assertThat(bytes(target, (ROUNDS - 1L) * (SIZE + header) + header, SIZE))
                .isEqualTo(random(SIZE, serve ? ROUNDS - 2 : ROUNDS - 1));
    }

    @Test
    @OnRig({Rig.MODEL, Rig.VM})
    void immediateDataAndAtomicsHaveCsByteOrder() throws Exception {
        RcQueuePair pair = domain.rcQueuePair().create();
        MemoryRegion counter = blank(8);
        counter.segment().set(JAVA_LONG, 0, 0x0a0b0c0000L);
        pair.receive(1, counter, 0, 0);
        try (Program peer = Program.start(
                Program.compiled("byte_order"),
                Rig.deviceName(),
                "" + context.defaultPort().defaultGid().orElseThrow().index(),
                "" + pair.number(),
                "" + counter.remoteBuffer().address(),
                "" + counter.remoteBuffer().key())) {
            eventually("the peer tells its number", () -> peer.output().contains("\n"));
            pair.connect(QueuePairAddress.builder(Integer.parseInt(peer.output().strip()))
                    .gid(pair.localAddress().gid())
                    .build());
            assertThat(succeed(pair.receiveCompletions()).immediate()).isEqualTo(0x01020304);
            assertThat(counter.segment().get(JAVA_LONG, 0)).isEqualTo(0x0a0b0c0102L);
            assertThat(peer.succeed()).contains("old value a0b0c0000");
        }
    }

    private void play(QueuePair pair, Consumer<MemoryRegion> send, boolean serve, int header) throws Exception {
        for (int round = 0; round < ROUNDS; round++) {
            if (!serve) {
                send.accept(filled(random(SIZE, round)));
            }
            assertThat(succeed(pair.receiveCompletions()).byteCount()).isEqualTo(SIZE + header);
            if (serve) {
                send.accept(filled(random(SIZE, round)));
            }
            succeed(pair.sendCompletions());
        }
    }

    private static Socket dial(int port) throws Exception {
        for (long start = System.nanoTime(); ; Thread.sleep(20)) {
            try {
                return new Socket(InetAddress.getLoopbackAddress(), port);
            } catch (ConnectException notYet) {
                assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(PATIENCE);
            }
        }
    }

    /** Returns how to send to the peer. ibv_srq_pingpong always trades 256 records, whatever it uses. */
    private static Consumer<MemoryRegion> handshake(Socket socket, QueuePair pair, boolean serve, int records)
            throws IOException {
        QueuePairAddress own =
                pair instanceof UdQueuePair ud ? ud.localAddress() : ((ConnectedQueuePair) pair).localAddress();
        byte[] message = "%04x:%06x:%06x:%s\0"
                .formatted(
                        own.lid(),
                        own.number(),
                        own.sequenceNumber(),
                        HexFormat.of().formatHex(own.gid().toBytes()))
                .repeat(records)
                .getBytes(StandardCharsets.US_ASCII);
        if (!serve) {
            socket.getOutputStream().write(message);
        }
        String[] fields = new String(
                        socket.getInputStream().readNBytes(RECORD * records), 0, RECORD - 1, StandardCharsets.US_ASCII)
                .split(":");
        QueuePairAddress peer = QueuePairAddress.builder(Integer.parseInt(fields[1], 16))
                .lid(Integer.parseInt(fields[0], 16))
                .sequenceNumber(Integer.parseInt(fields[2], 16))
                .gid(Gid.of(HexFormat.of().parseHex(fields[3])))
                .queueKey(QUEUE_KEY)
                .build();
        Consumer<MemoryRegion> send;
        if (pair instanceof ConnectedQueuePair connected) {
            connected.connect(peer, Link.OPTIONS);
            send = source -> connected.send(0, source, 0, SIZE);
        } else {
            Destination destination = ((UdQueuePair) pair).createDestination(peer);
            send = source -> ((UdQueuePair) pair).send(0, source, 0, SIZE, destination);
        }
        socket.getOutputStream().write(serve ? message : "done\0".getBytes(StandardCharsets.US_ASCII));
        if (serve) {
            socket.getInputStream().readNBytes("done\0".length());
        }
        return send;
    }
}
