package io.github.verbs4j.rss;

import static io.github.verbs4j.testing.Frames.UNTAGGED;
import static io.github.verbs4j.testing.Frames.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.flow.PortRange;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.rss.frame.UdpHeaders;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@OnRig(Rig.MODEL)
@ParameterizedClass
@EnumSource(RssEngine.class)
class UdpReceiverTest extends DeviceFixture {
    private static final InetSocketAddress HERE = at("192.0.2.1", 9000);

    @Parameter
    RssEngine engine;

    private UdpReceiverBuilder builder() {
        return UdpReceiver.builder().device(Rig.deviceName()).engine(engine).bind(9000);
    }

    private static byte[] datagram(InetSocketAddress to) {
        InetSocketAddress from = at(to.getHostString().contains(":") ? "2001:db8::9" : "198.51.100.9", 1000);
        UdpHeaders headers = UdpHeaders.unicast(Frames.SOURCE, from, Frames.DESTINATION, to);
        byte[] frame = random(headers.length() + 10, 1);
        headers.write(MemorySegment.ofArray(frame), 0, 10);
        return frame;
    }

    @Test
    void takesOnlyWholeDatagramsForThisHostAndItsGroups() {
        List<InetSocketAddress> wanted =
                List.of(HERE, at("2001:db8::1", 9000), at("192.0.2.1", 9102), at("239.1.1.1", 5), at("239.1.1.2", 77));
        List<InetSocketAddress> seen = new CopyOnWriteArrayList<>();
        UdpReceiver receiver = builder()
                .bind(HERE.getAddress(), new PortRange(9100, 9102))
                .join(InetAddress.ofLiteral("239.1.1.1"), 5)
                .join(MulticastJoin.of(InetAddress.ofLiteral("239.1.1.2")))
                .queues(3)
                .start(packet -> seen.add(packet.frame().destination()));
        wanted.forEach(to -> Model.inject(datagram(to)));
        List.of(at("192.0.2.2", 9000), at("2001:db8::1", 9102), at("239.1.1.1", 9000), at("239.1.1.3", 9000))
                .forEach(to -> Model.inject(datagram(to)));
        Model.inject(Frames.ip(UNTAGGED, Protocol.TCP, at("198.51.100.9", 1), HERE, new byte[8]));
        Model.inject(Frames.ip(UNTAGGED, null, at("198.51.100.9", 1), at("239.1.1.2", 0), new byte[8]));
        byte[] corrupt = datagram(HERE);
        corrupt[corrupt.length - 1]++;
        Model.inject(corrupt);
        receiver.close();

        assertThat(seen).containsExactlyInAnyOrderElementsOf(wanted);
        assertThat(receiver.rejected()).isEqualTo(1);
        assertThat(threads()).isEmpty();
    }

    private static List<Thread> threads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("verbs4j-udp-"))
                .toList();
    }

    @Test
    void closesOnlyAfterRetainedPacketsAreBack() throws Exception {
        CompletableFuture<Packet> kept = new CompletableFuture<>();
        UdpReceiver receiver = builder().spin().start(packet -> kept.complete(packet.keep()));
        Model.inject(datagram(HERE));
        Packet packet = result(kept);
        Future<Boolean> closing = blocked(() -> receiver.close(PATIENCE));
        Thread.sleep(MOMENT);
        assertThat(closing).isNotDone();
        assertThat(packet.toBytes()).isEqualTo(datagram(HERE));
        packet.release();
        assertThat(result(closing)).isTrue();
    }

    @Test
    void packetThatNeverComesBackIsRevokedAfterTheTimeout() throws Exception {
        CompletableFuture<Packet> kept = new CompletableFuture<>();
        UdpReceiver receiver = builder().start(packet -> kept.complete(packet.keep()));
        Model.inject(datagram(HERE));
        Packet packet = result(kept);
        assertThat(receiver.close(MOMENT)).isFalse();
        assertThatThrownBy(packet::toBytes).isInstanceOf(ResourceClosedException.class);
    }

    @Test
    void goesOnAfterItsHandlerThrowsAndItsQueueFails() throws Exception {
        BlockingQueue<Throwable> errors = new LinkedBlockingQueue<>();
        try (UdpReceiver receiver = builder().onError(errors::add).start(_ -> {
            throw new StackOverflowError();
        })) {
            RssQueue queue = receiver.group().queue(0);
            for (int round = 0; round < 2; round++) {
                Model.inject(datagram(HERE));
                assertThat(errors.poll(30, TimeUnit.SECONDS)).isInstanceOf(StackOverflowError.class);
                Model.failQueue(queue.deviceQueueNumber());
                assertThat(errors.poll(30, TimeUnit.SECONDS)).isInstanceOf(VerbsException.class);
                eventually("it runs again", () -> queue.state() == RssQueue.State.RUNNING);
                // Counting waits for the restart to end.
                assertThat(queue.counters().packets()).isEqualTo(round + 1);
            }
        }
    }

    private static String allowedCpus() {
        try {
            return Files.readString(Path.of("/proc/thread-self/status"))
                    .replaceFirst("(?s).*Cpus_allowed_list:\\s*(\\S+).*", "$1");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void threadRunsOnItsCpuAndItsHandlerMayClose() throws Exception {
        String cpu = allowedCpus().replaceFirst(".*\\D", "");
        CompletableFuture<UdpReceiver> started = new CompletableFuture<>();
        CompletableFuture<String> allowed = new CompletableFuture<>();
        started.complete(builder().cpus(Integer.parseInt(cpu)).start(_ -> {
            started.join().close();
            allowed.complete(allowedCpus());
        }));
        Model.inject(datagram(HERE));
        assertThat(result(allowed)).isEqualTo(cpu);
        eventually("the thread ends", () -> threads().isEmpty());
    }

    @Test
    void mistakesAreNamedAndLeaveNothing() throws Exception {
        assertThatIllegalStateException().isThrownBy(() -> UdpReceiver.builder().start(_ -> {}));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder()
                        .cpus(Integer.parseInt(allowedCpus().replaceFirst("\\D.*", "")), 8000)
                        .start(_ -> {}))
                .withMessageContaining("CPU 8000");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder().queues(2).cpus(0).start(_ -> {}))
                .withMessageContaining("needs a CPU");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder()
                        .bind(InetAddress.ofLiteral("192.0.2.2"), PortRange.of(1))
                        .start(_ -> {}))
                .withMessageContainingAll("not an address of", "192.0.2.1");
        eventually("no thread is left", () -> threads().isEmpty());
    }
}
