package io.github.verbs4j.stream;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.Verbs;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.LibraryThreads;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.SocketException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What streams take of threads, descriptors and the heap. */
@OnRig(Rig.MODEL)
class CostTest extends StreamFixture {
    /** The client of a server that echoes on a thread of its own. */
    private record Echo(InputStream input, OutputStream output, byte[] message) {
        void roundTrips(int count) {
            try {
                for (int i = 0; i < count; i++) {
                    message[0] = (byte) i;
                    output.write(message);
                    output.write(7);
                    message[0]++;
                    if (input.readNBytes(message, 0, message.length) != message.length
                            || message[0] != (byte) i
                            || input.read() != 7) {
                        throw new AssertionError("The echo of message " + i + " is wrong");
                    }
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private Echo echo() throws IOException {
        Ends ends = connect(Hosts.ROCE, SMALL);
        inBackground(() -> ends.server().inputStream().transferTo(ends.server().outputStream()));
        return new Echo(ends.client().inputStream(), ends.client().outputStream(), new byte[64]);
    }

    @Test
    void messagesWakeNoThreadOfTheLibraryAndIdleStreamsNoneAtAll() throws Exception {
        List<Echo> echoes = List.of(echo(), echo(), echo(), echo());
        LibraryThreads.assertWakeOnlyByTheClock(() -> {
            for (int i = 0; i < 500; i++) {
                echoes.forEach(echo -> echo.roundTrips(1));
            }
            return null;
        });
        LibraryThreads.awaitSleepOf(MOMENT);
    }

    /** Closing a queue pair leaves a completion for each of its receives, which nobody wants. */
    @Test
    void closedStreamsKeepNoThreadBusy() throws Exception {
        Ends ends = connect();
        LibraryThreads.awaitSleepOf(Duration.ofMillis(50));
        assertThat(ends.client().close(PATIENCE)).isTrue();
        ends.server().close(Duration.ZERO);
        LibraryThreads.awaitSleepOf(MOMENT);
    }

    /** A thread that loses its CPU for long has its stream handed over, which allocates. So the best run counts. */
    @Test
    void roundTripsMakeNoGarbage() throws Exception {
        Echo echo = echo();
        Runnable roundTrips = () -> echo.roundTrips(100);
        assertThat(LongStream.generate(() -> allocatedBy(roundTrips)).limit(100).anyMatch(bytes -> bytes == 0))
                .isTrue();
    }

    @Test
    void aStreamTakesOneDescriptorUntilAThreadSleepsOnIt() throws Exception {
        RdmaServerChannel listener = listen(Hosts.ROCE, SMALL);
        int before = Descriptors.count();
        int connections = 50;
        for (int i = 0; i < connections; i++) {
            patient(RdmaChannel.connect(listener.localAddress(), SMALL));
            patient(listener.accept(PATIENCE));
        }
        LibraryThreads.awaitSleepOf(MOMENT);
        assertThat(Descriptors.count() - before).isLessThan(2 * connections + 20);
    }

    static final class OutOfDescriptors {
        private static void load(Class<?> ofModule) throws Exception {
            Path folder = Path.of(
                    ofModule.getProtectionDomain().getCodeSource().getLocation().toURI());
            try (Stream<Path> files = Files.walk(folder)) {
                for (String file :
                        files.map(folder::relativize).map(Path::toString).toList()) {
                    if (file.startsWith("io/") && file.endsWith(".class")) {
                        Class.forName(file.replace(".class", "").replace('/', '.'), false, ofModule.getClassLoader());
                    }
                }
            }
        }

        static void main() throws Exception {
            RdmaServerChannel listener = RdmaServerChannel.listen(at(Hosts.ROCE, 0));
            RdmaChannel client = RdmaChannel.connect(listener.localAddress());
            RdmaChannel server = listener.accept();
            assertThatThrownBy(() -> listener.accept(MOMENT)).hasMessage("Accept timed out");
            // Loading a class from a folder takes a descriptor, and so does the first search of each jar.
            load(Verbs.class);
            load(RdmaChannel.class);
            assertThat(ClassLoader.getSystemResource("absent")).isNull();
            Descriptors.limitTo(512);
            List<FileChannel> files = new ArrayList<>();
            assertThatThrownBy(() -> {
                        while (true) {
                            files.add(FileChannel.open(Path.of("/dev/null")));
                        }
                    })
                    .isInstanceOf(IOException.class);
            Throwable refusal = null;
            try {
                RdmaChannel.connect(listener.localAddress());
            } catch (SocketException expected) {
                refusal = expected;
            }
            for (FileChannel file : files) {
                file.close();
            }
            assertThat(refusal).hasMessageContaining("ulimit -n");
            assertCarries(client, server, 1000);
            assertCarries(RdmaChannel.connect(listener.localAddress()), listener.accept(), 1000);
        }
    }

    @Test
    void runningOutOfDescriptorsIsAnErrorThatNamesTheLimit() throws Exception {
        Child.run(OutOfDescriptors.class);
    }
}
