package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Client processes exchange seeded bytes with this one, while they are killed and stopped, the port drops, the device
 * is reset and the locked-memory limit is lowered. The property {@code verbs4j.soakRounds} repeats the faults.
 */
@OnRig(Rig.MODEL)
@Tag("soak")
class SoakTest extends StreamFixture {
    private static final int FAULTS =
            Integer.getInteger("verbs4j.soakRounds", Rig.isThorough() ? 10 : 1) * Fault.values().length;
    private static final int CLIENTS = 2;

    /** A port that is down loses the connection manager's messages too, so each wait needs an end. */
    private static final Duration TIMEOUT = Duration.ofSeconds(1);

    enum Fault {
        KILL,
        STOP,
        DROP_PORT,
        RESET_DEVICE,
        LOWER_LIMIT
    }

    static final class Client {
        static void main(String[] arguments) throws Exception {
            InetSocketAddress server = at(Hosts.ROCE, Integer.parseInt(arguments[0]));
            StreamOptions options = OPTIONS.withConnection(CmOptions.defaults().withTimeout(TIMEOUT));
            for (Random random = new Random(Long.parseLong(arguments[1])); ; ) {
                try (RdmaChannel channel = RdmaChannel.connect(server, options)) {
                    send(channel, random.nextLong());
                    if (receive(channel)) {
                        System.out.println("served");
                    }
                } catch (IOException aloud) {
                    Thread.sleep(10);
                }
            }
        }
    }

    /** The seed, the bytes that it stands for, and the end. A writer that gives up resets the connection. */
    private static void send(RdmaChannel channel, long seed) throws IOException {
        channel.setWriteTimeout(TIMEOUT);
        byte[] bytes = messageOf(seed);
        Random sizes = new Random(seed);
        try {
            for (int at = 0, size; at < bytes.length; at += size) {
                size = Math.min(1 << sizes.nextInt(18), bytes.length - at);
                channel.outputStream().write(bytes, at, size);
            }
        } catch (SocketTimeoutException late) {
            channel.close(Duration.ZERO);
            throw late;
        }
        channel.shutdownOutput();
    }

    private static byte[] messageOf(long seed) {
        return ByteBuffer.wrap(random(8 + Math.floorMod(seed, 600_000), seed))
                .putLong(seed)
                .array();
    }

    /** Returns whether the stream ended in order, which it may do only after the last byte. No byte may be wrong. */
    private static boolean receive(RdmaChannel channel) {
        channel.setReadTimeout(TIMEOUT);
        ByteArrayOutputStream received = new ByteArrayOutputStream();
        boolean ended = true;
        try {
            channel.inputStream().transferTo(received);
        } catch (IOException aloud) {
            channel.close(Duration.ZERO);
            ended = false;
        }
        byte[] bytes = received.toByteArray();
        if (ended || bytes.length >= Long.BYTES) {
            byte[] sent = messageOf(ByteBuffer.wrap(bytes).getLong());
            assertThat(Arrays.equals(bytes, ended ? sent : Arrays.copyOf(sent, bytes.length)))
                    .as(
                            "%d of %d bytes are right and, if the stream ended (%s), whole",
                            bytes.length, sent.length, ended)
                    .isTrue();
        }
        return ended;
    }

    private final Queue<Throwable> wrong = new ConcurrentLinkedQueue<>();
    private final List<Program> clients = new ArrayList<>();
    private final Random random = new Random(Long.getLong("verbs4j.firstSeed", 1));
    private RdmaServerChannel listener;

    private Object serve() {
        for (long seed = 0; listener.isOpen(); seed += 123_457) {
            try {
                RdmaChannel accepted = listener.accept();
                long own = seed;
                inBackground(() -> answer(accepted, own));
            } catch (IOException refusedOrClosed) {
                // The listener goes on.
            }
        }
        return null;
    }

    private Object answer(RdmaChannel accepted, long seed) {
        try (accepted) {
            if (receive(accepted)) {
                send(accepted, seed);
            }
        } catch (IOException aloud) {
            // The client sees it too.
        } catch (RuntimeException | AssertionError failure) {
            wrong.add(failure);
        }
        return null;
    }

    private Program startClient() throws IOException {
        String port = "" + listener.localAddress().getPort();
        return closeLater(
                Program.start(Program.command(Program.java(List.of(), Client.class, port, "" + random.nextLong()))));
    }

    private static void awaitService(Program client) throws InterruptedException {
        int before = client.output().length();
        eventually("a client is served", () -> {
            assertThat(client.isAlive()).as(client::output).isTrue();
            return client.output().indexOf("served", before) >= 0;
        });
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void noByteIsWrongNoEndIsUntrueAndServiceReturnsAfterEachFault() throws Exception {
        listener =
                listen(Hosts.ROCE, OPTIONS.withConnection(CmOptions.defaults().withTimeout(TIMEOUT)));
        inBackground(this::serve);
        for (int i = 0; i < CLIENTS; i++) {
            clients.add(startClient());
        }
        for (int round = 0; round <= FAULTS; round++) {
            for (Program client : clients) {
                awaitService(client);
            }
            assertThat(wrong).isEmpty();
            if (round < FAULTS) {
                Thread.sleep(random.nextInt(30));
                inflict(Fault.values()[round % Fault.values().length]);
            }
        }
    }

    private void inflict(Fault fault) throws Exception {
        int victim = random.nextInt(CLIENTS);
        switch (fault) {
            case KILL -> clients.set(victim, startClient()).kill();
            case STOP -> {
                clients.get(victim).stop();
                awaitService(clients.get((victim + 1) % CLIENTS));
                clients.get(victim).signal("CONT");
            }
            case DROP_PORT -> {
                Model.setPortActive(false);
                Thread.sleep(random.nextInt(400));
                Model.setPortActive(true);
            }
            case RESET_DEVICE -> Model.removeDevice();
            case LOWER_LIMIT -> {
                Model.setLockedMemoryLimit(random.nextInt(100_000));
                Thread.sleep(random.nextInt(400));
                Model.setLockedMemoryLimit(-1);
            }
        }
    }
}
