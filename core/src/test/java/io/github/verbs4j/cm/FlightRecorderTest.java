package io.github.verbs4j.cm;

import static io.github.verbs4j.testing.Hosts.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.tuple;

import io.github.verbs4j.Access;
import io.github.verbs4j.AsyncEvent;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.testing.Child;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The events of docs/operating.md. JFR is slow to start under emulation. */
@OnRig(Rig.MODEL)
@Tag("soak")
@OnFabric(Fabric.USUAL)
class FlightRecorderTest extends CmFixture {
    private static final String NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED";

    @TempDir
    Path scratch;

    private interface Work {
        void run() throws Exception;
    }

    /** The events of one type, as a recording with no settings has them. */
    private List<RecordedEvent> record(String type, Work work) throws Exception {
        Path file = scratch.resolve("events.jfr");
        try (Recording recording = new Recording()) {
            recording.start();
            work.run();
            recording.dump(file);
        }
        return RecordingFile.readAllEvents(file).stream()
                .filter(event -> event.getEventType().getName().equals("verbs4j." + type))
                .sorted(Comparator.comparing(RecordedEvent::getStartTime))
                .toList();
    }

    private static Tuple fields(RecordedEvent event, String... names) {
        return tuple(Stream.of(names).map(event::<Object>getValue).toArray());
    }

    @Test
    void aRegistrationHasItsSizeTimeCallerAndFailure() throws Exception {
        List<RecordedEvent> events = record("Registration", () -> {
            Model.delayCommands(20_000);
            domain.allocate(12_288, Access.REMOTE_READ);
            Model.failCommand(1, Model.ENOMEM);
            assertThatExceptionOfType(VerbsException.class).isThrownBy(() -> domain.allocate(4096));
        });
        assertThat(events)
                .map(event -> fields(event, "verb", "device", "size", "access", "failure"))
                .containsExactly(
                        tuple("ibv_reg_mr", "mlx5_0", 12_288L, "[REMOTE_READ]", null),
                        tuple("ibv_reg_mr", "mlx5_0", 4096L, "[]", "ENOMEM"));
        assertThat(events.getFirst().getDuration()).isGreaterThan(Duration.ofMillis(15));
        assertThat(events.getFirst().getStackTrace().getFrames())
                .anyMatch(frame ->
                        frame.getMethod().getType().getName().equals(getClass().getName()));
    }

    @Test
    void eachStepOfConnectingNamesItsEndsAndWhyItFailed() throws Exception {
        Ends[] ends = new Ends[1];
        List<RecordedEvent> events = record("Connect", () -> ends[0] = connect("192.0.2.1"));
        Connection client = ends[0].client();
        String from = "192.0.2.1:" + client.localAddress().getPort();
        String to = "192.0.2.1:" + client.remoteAddress().getPort();
        assertThat(events)
                .map(event -> fields(event, "verb", "queue", "local", "remote", "failure"))
                .containsExactly(
                        tuple("rdma_resolve_addr", null, null, to, null),
                        tuple("rdma_connect", client.queuePair().toString(), from, to, null),
                        tuple("rdma_accept", ends[0].server().queuePair().toString(), to, from, null));

        events = record(
                "Connect",
                () -> assertThatExceptionOfType(ConnectionException.class)
                        .isThrownBy(() -> manager.connect(at("2001:db8::1", 9), OPTIONS)));
        assertThat(events.getLast().getString("remote")).isEqualTo("[2001:db8:0:0:0:0:0:1]:9");
        assertThat(events.getLast().getString("failure")).contains("nobody listens");

        assertThat(record("Connect", this::link))
                .map(event -> event.getString("verb"))
                .containsExactly("ibv_modify_qp", "ibv_modify_qp");
    }

    @Test
    void aDisconnectionTellsWhichEndBeganIt() throws Exception {
        Ends ends = connect("192.0.2.1");
        List<RecordedEvent> events = record("Disconnect", () -> {
            ends.client().close();
            result(ends.server().disconnected());
            ends.server().close();
        });
        assertThat(events)
                .map(event -> Map.entry(event.getString("queue"), event.getBoolean("byPeer")))
                .containsExactlyInAnyOrder(
                        Map.entry(ends.client().queuePair().toString(), false),
                        Map.entry(ends.server().queuePair().toString(), true));
    }

    @Test
    void anAsynchronousEventNamesItsQueueOrPort() throws Exception {
        RcQueuePair pair = link().near();
        EventQueue<AsyncEvent> heard = context.subscribe();
        List<RecordedEvent> events = record("AsyncEvent", () -> {
            Model.failQueue(pair.number());
            Model.setPortActive(false);
            Model.setPortActive(true);
            assertThat(heard.await(PATIENCE)).isPresent();
            assertThat(heard.await(PATIENCE)).isPresent();
        });
        assertThat(events)
                .map(event -> fields(event, "kind", "device", "resource", "port"))
                .contains(
                        tuple("QUEUE_PAIR_FATAL", "mlx5_0", pair.toString(), 0),
                        tuple("PORT_ERROR", "mlx5_0", "mlx5_0", 1));
    }

    @Test
    void aFailedRequestIsRecordedAndThoseFlushedBehindItAreNot() throws Exception {
        RcQueuePair pair = link().near();
        MemoryRegion closedToPeers = domain.allocate(64);
        List<RecordedEvent> events = record("FailedRequest", () -> {
            pair.write(41, closedToPeers, 0, 8, blank(8).remoteBuffer(), 0);
            pair.write(42, closedToPeers, 0, 8, closedToPeers.remoteBuffer(), 8);
            pair.write(43, closedToPeers, 0, 8, closedToPeers.remoteBuffer(), 8);
            take(pair.sendCompletions(), 3);
        });
        assertThat(events)
                .map(event -> fields(event, "queue", "id", "operation", "status"))
                .containsExactly(tuple(pair.toString(), 42L, "WRITE", "REMOTE_ACCESS_ERROR"));
    }

    /** Meets the hooks, in a JVM that has no JUnit running. */
    static final class Unrecorded {
        public static void main(String[] arguments) throws Exception {
            try (Context context = Verbs.open("mlx5_0")) {
                ProtectionDomain domain = context.createProtectionDomain();
                MemoryRegion region = domain.allocate(64);
                RcQueuePair pair = Link.of(domain.rcQueuePair()).near();
                pair.write(1, region, 0, 8, region.remoteBuffer(), 8);
                pair.sendCompletions().awaitOne(done -> System.out.println(done.status()), Duration.ofSeconds(30));
            }
        }
    }

    @Test
    void withNoRecordingOneClassOfJfrIsLoaded() throws Exception {
        assertThat(Child.run(Unrecorded.class, NATIVE_ACCESS, "-Xlog:class+load::none")
                        .lines())
                .contains("REMOTE_ACCESS_ERROR")
                .filteredOn(line -> line.startsWith("jdk.jfr."))
                .singleElement()
                .asString()
                .startsWith("jdk.jfr.FlightRecorder ");
    }

    @Test
    void aRuntimeWithoutJfrRuns() throws Exception {
        assertThat(Child.run(Unrecorded.class, NATIVE_ACCESS, "--limit-modules=java.base"))
                .contains("REMOTE_ACCESS_ERROR");
    }
}
