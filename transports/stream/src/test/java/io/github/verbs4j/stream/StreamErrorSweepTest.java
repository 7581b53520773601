package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.DeviceFixture.eventually;
import static io.github.verbs4j.testing.DeviceFixture.random;
import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.cm.CmOptions;
import io.github.verbs4j.stream.internal.Lease;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.testing.SiteSweep;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.function.Predicate;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Throws an {@link Error} at each call and allocation of a stream's life, and fails each command that it sends. */
@OnRig(Rig.MODEL)
@Tag("soak")
class StreamErrorSweepTest {
    private static final byte[] BYTES = random(100_000, 1);

    /** One end may fail in such a way that the other can only time out. */
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private static final StreamOptions OPTIONS = StreamOptions.defaults()
            .withBuffers(48 << 10, 64 << 10)
            .withConnection(CmOptions.defaults().withTimeout(TIMEOUT));

    static final class Sweep {
        public static void main(String[] arguments) throws Exception {
            Thread user = Thread.currentThread();
            // The library's threads have stack to spare, and the fence is no call once it is compiled.
            Predicate<String> sites = site -> (site.contains("stream/") || site.contains("Worker"))
                    && (site.contains(" in ") || Thread.currentThread().equals(user))
                    && !site.contains("reachabilityFence");
            int count = new SiteSweep(_ -> true, sites).run(() -> {
                serveOneOfTwoClients();
                SiteSweep.spared(StreamErrorSweepTest::awaitNothingLeft);
            });
            assertThat(count).isGreaterThan(500);
        }
    }

    /** Reads and closes with next to no stack left, so that real overflows strike inside the JDK too. */
    static final class DeepStack {
        private static Object atEveryDepth(Callable<?> call) throws Exception {
            try {
                return atEveryDepth(call);
            } catch (StackOverflowError full) {
                try {
                    return call.call();
                } catch (IOException aloud) {
                    // The next read says it again.
                    return aloud;
                }
            }
        }

        static void main() throws Exception {
            try (RdmaServerChannel listener = RdmaServerChannel.listen(at(Hosts.ROCE, 0))) {
                for (int round = 0; round < 10; round++) {
                    RdmaChannel writer = RdmaChannel.connect(listener.localAddress());
                    RdmaChannel reader = listener.accept();
                    ByteBuffer received = ByteBuffer.allocate(100);
                    for (int i = 0; i < 20; i++) {
                        writer.outputStream().write(BYTES[i]);
                    }
                    writer.shutdownOutput();
                    run(round, () -> reader.read(received));
                    try {
                        received.put(reader.inputStream().readAllBytes());
                        assertThat(received.flip()).isEqualTo(ByteBuffer.wrap(BYTES, 0, 20));
                    } catch (SocketException aloud) {
                        assertThat(aloud).hasMessageContaining("ran out of memory or stack");
                    }
                    run(round, Executors.callable((Runnable) reader::close));
                    writer.close();
                }
            }
            awaitNothingLeft();
        }

        /** The first round loads the classes, which an overflow would disable for good. */
        private static void run(int round, Callable<Object> call) throws Exception {
            FutureTask<?> task = new FutureTask<>(round == 0 ? call : () -> atEveryDepth(call));
            new Thread(null, task, "deep", 256 << 10).start();
            DeviceFixture.result(task);
        }
    }

    /** There is only one fault, so at least one of two connections must carry every byte. */
    private static void serveOneOfTwoClients() throws Exception {
        RdmaServerChannel listener = SiteSweep.repeat(() -> RdmaServerChannel.listen(at(Hosts.ROCE, 0), OPTIONS));
        try {
            assertThat(carries(listener) || carries(listener)).isTrue();
        } finally {
            SiteSweep.repeat(Executors.callable(listener::close));
        }
    }

    /** Either end may fail aloud, but no byte may be wrong, and neither the end nor a linger may be untrue. */
    private static boolean carries(RdmaServerChannel listener) throws Exception {
        List<RdmaChannel> opened = new ArrayList<>();
        try {
            InetSocketAddress address = SiteSweep.spared(listener::localAddress);
            RdmaChannel writer = SiteSweep.repeat(() -> RdmaChannel.connect(address, OPTIONS));
            opened.add(writer);
            RdmaChannel reader = acceptFrom(listener, SiteSweep.spared(writer::localAddress), opened);
            SiteSweep.spare(() -> writer.setWriteTimeout(TIMEOUT));
            SiteSweep.spare(() -> reader.setReadTimeout(DeviceFixture.PATIENCE));
            boolean delivered = write(writer);
            return read(reader) && delivered;
        } catch (SocketException | SocketTimeoutException notConnected) {
            return false;
        } finally {
            for (RdmaChannel each : opened) {
                SiteSweep.repeat(Executors.callable((Runnable) each::close));
            }
        }
    }

    private static RdmaChannel acceptFrom(RdmaServerChannel listener, InetSocketAddress peer, List<RdmaChannel> opened)
            throws Exception {
        while (true) {
            try {
                opened.add(SiteSweep.repeat(() -> listener.accept(TIMEOUT)));
                if (SiteSweep.spared(opened.getLast()::remoteAddress).equals(peer)) {
                    return opened.getLast();
                }
            } catch (SocketException refusal) {
                // It may be about an earlier client.
                assertThat(refusal).hasMessageStartingWith("Cannot accept");
            }
        }
    }

    /** A write that an Error ends is made again from its start, as a caller who knows no better would. */
    private static boolean write(RdmaChannel writer) throws Exception {
        try {
            OutputStream output = SiteSweep.repeat(writer::outputStream);
            for (int[] range : new int[][] {{0, 10}, {10, 20}, {30, 60_000}}) {
                SiteSweep.repeat(() -> {
                    output.write(BYTES, range[0], range[1]);
                    return null;
                });
            }
            SiteSweep.repeat(() -> writer.write(new ByteBuffer[] {
                ByteBuffer.wrap(BYTES, 60_030, 70), ByteBuffer.wrap(BYTES, 60_100, BYTES.length - 60_100)
            }));
        } catch (IOException aloud) {
            SiteSweep.repeat(() -> writer.close(Duration.ZERO));
            return false;
        }
        return SiteSweep.repeat(() -> writer.close(TIMEOUT));
    }

    private static boolean read(RdmaChannel reader) throws Exception {
        InputStream input = SiteSweep.repeat(reader::inputStream);
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        byte[] part = new byte[7000];
        try {
            for (int count = 0; count >= 0; count = SiteSweep.repeat(() -> input.read(part))) {
                all.write(part, 0, count);
            }
        } catch (SocketException | ClosedChannelException aloud) {
            assertThat(all.toByteArray()).isEqualTo(Arrays.copyOf(BYTES, all.size()));
            return false;
        }
        assertThat(all.toByteArray()).isEqualTo(BYTES);
        return true;
    }

    private static Object awaitNothingLeft() {
        try {
            eventually("every stream is freed", Lease::closeIfIdle);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        assertThat(Model.pinnedBytes()).isZero();
        return null;
    }

    @Test
    @Tag("one-path")
    void whereverAnErrorStrikesAStreamGoesOnOrFailsAloud() throws Exception {
        Child.runWithProbes(Sweep.class);
    }

    @Test
    void aStackThatReallyOverflowsLosesNoByteInSilenceAndHangsNothing() throws Exception {
        Child.run(DeepStack.class);
    }

    @Test
    void whicheverCommandFailsAStreamGoesOnOrFailsAloud() throws Exception {
        awaitNothingLeft();
        int objects = Model.liveObjects();
        try (RdmaServerChannel listener = RdmaServerChannel.listen(at(Hosts.ROCE, 0), OPTIONS)) {
            assertThat(carries(listener)).isTrue();
            long before = Model.commandCount();
            assertThat(carries(listener)).isTrue();
            int failures = 0;
            for (long nth = Model.commandCount() - before; nth > 0; nth--) {
                Model.failCommand((int) nth, Model.ENOMEM);
                failures += carries(listener) ? 0 : 1;
                Model.failCommand(0, 0);
            }
            assertThat(failures).isGreaterThan(10);
            assertThat(carries(listener) || carries(listener)).isTrue();
        }
        awaitNothingLeft();
        assertThat(Model.liveObjects()).isEqualTo(objects);
    }
}
