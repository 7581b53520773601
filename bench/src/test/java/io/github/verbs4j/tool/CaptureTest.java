package io.github.verbs4j.tool;

import static io.github.verbs4j.testing.DeviceFixture.eventually;
import static io.github.verbs4j.testing.Frames.at;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.github.verbs4j.flow.Protocol;
import io.github.verbs4j.testing.Captures;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Frames;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code capture}, and {@code rss_bw --replay}. */
class CaptureTest {
    private static final int PACKETS = 1500;
    private static final int FLOWS = 30;

    @TempDir
    Path folder;

    /** Captures in a process of its own, on a wire that never falls silent. */
    static final class OnBusyWire {
        public static void main(String[] arguments) {
            byte[] frame = Frames.udp(at("198.51.100.1", 1), at("192.0.2.1", 9000));
            Thread.ofPlatform().daemon().start(() -> {
                while (Files.notExists(Path.of(arguments[2]))) {
                    Thread.yield();
                }
                while (true) {
                    Model.inject(frame);
                    LockSupport.parkNanos(100_000);
                }
            });
            Main.main(arguments);
        }
    }

    private Path output() {
        return folder.resolve("out.pcapng");
    }

    private Future<Invocation> capture(String flags) throws InterruptedException {
        Future<Invocation> running =
                DeviceFixture.inBackground(() -> Invocation.of("capture -d mlx5_0 -w " + output() + " " + flags));
        eventually("it takes packets", () -> Files.exists(output()) || running.isDone());
        return running;
    }

    /** Each payload starts with the packet's number. Odd flows are IPv6, and every third has a VLAN tag. */
    private Path feed() throws Exception {
        Random random = new Random(1);
        return Captures.write(
                folder.resolve("in.pcap"),
                Captures.ETHERNET,
                IntStream.range(0, PACKETS)
                        .mapToObj(number -> {
                            int flow = random.nextInt(FLOWS);
                            return Frames.ip(
                                    flow % 3 == 0 ? 5 : Frames.UNTAGGED,
                                    Protocol.UDP,
                                    at(flow % 2 == 0 ? "198.51.100.1" : "2001:db8::9", 61_000 + flow),
                                    at(flow % 2 == 0 ? "192.0.2.1" : "2001:db8::1", 61_100),
                                    ByteBuffer.allocate(random.nextInt(18, 1400))
                                            .putInt(number)
                                            .array());
                        })
                        .toList());
    }

    private static Map<String, List<String>> payloadsByFlow(List<Map<String, String>> packets) {
        return packets.stream()
                .collect(groupingBy(
                        packet -> packet.get("udp.srcport"), mapping(packet -> packet.get("udp.payload"), toList())));
    }

    @ParameterizedTest
    @OnRig(Rig.MODEL)
    @ValueSource(strings = {"hardware", "software"})
    void replayComesBackOnceAndInOrderOnTheQueuesThatRssHashNames(String engine) throws Exception {
        Path feed = feed();
        BigDecimal before = BigDecimal.valueOf(System.currentTimeMillis() - 100, 3);
        Future<Invocation> capture = capture("--queues 4 -p 61100 -D 30 -c " + PACKETS + " --engine " + engine);
        assertThat(Invocation.of("rss_bw -d mlx5_0 --to 02:00:00:00:00:01 --replay " + feed)
                        .succeed())
                .isEqualTo("Sent 1500 packets.\n");
        assertThat(DeviceFixture.result(capture).err())
                .contains("the host will not get", "adapter's clock", "1500 packets captured, 0 dropped.");

        String[] fields = "udp.srcport udp.payload frame.interface_queue frame.time_epoch _ws.col.Source".split(" ");
        List<Map<String, String>> back = Captures.tshark(output(), fields);
        assertThat(payloadsByFlow(back)).hasSize(FLOWS).isEqualTo(payloadsByFlow(Captures.tshark(feed, fields)));
        Map<String, String> named = new HashMap<>();
        for (Map<String, String> packet : back) {
            String flow = packet.get("_ws.col.Source") + "." + packet.get("udp.srcport")
                    + (packet.get("_ws.col.Source").contains(":") ? " 2001:db8::1.61100" : " 192.0.2.1.61100");
            assertThat(packet.get("frame.interface_queue"))
                    .isEqualTo(named.computeIfAbsent(
                            flow,
                            _ -> Invocation.of("rss_hash --json " + flow)
                                    .json()
                                    .get("queue")
                                    .getAsString()));
        }
        assertThat(named.values()).contains("0", "1", "2", "3");
        assertThat(back.stream().map(packet -> new BigDecimal(packet.get("frame.time_epoch"))))
                .allMatch(
                        time -> time.compareTo(before) > 0 && time.doubleValue() < System.currentTimeMillis() / 1e3 + 1)
                .anyMatch(time -> time.stripTrailingZeros().scale() > 6);
        assertThat(Program.shell("tcpdump -qn -r - <" + output() + " | grep -c UDP"))
                .endsWith("1500\n");
    }

    @ParameterizedTest
    @OnRig(Rig.MODEL)
    @ValueSource(strings = {"hardware", "software"})
    void replayToItselfSpreadsAsRssHashSays(String engine) throws Exception {
        JsonObject run = Invocation.of("rss_bw -d mlx5_0 --json --replay " + feed() + " --engine " + engine)
                .json();
        assertThat(packetsAndBytes(run))
                .isEqualTo(packetsAndBytes(
                        Invocation.of("rss_hash --json --pcap " + feed()).json()));
    }

    private static List<List<JsonElement>> packetsAndBytes(JsonObject run) {
        return run.getAsJsonArray("queues").asList().stream()
                .map(JsonElement::getAsJsonObject)
                .map(queue -> List.of(queue.get("packets"), queue.get("bytes")))
                .toList();
    }

    @Test
    @OnRig(Rig.MODEL)
    void replayWarnsOfWhatItCannotSendAsItWasAndRefusesABrokenFile() throws Exception {
        byte[] joined = Frames.ethernet(Frames.UNTAGGED, 0x88b5, new byte[20_000]);
        Path file = Captures.write(
                folder.resolve("odd"), Captures.ETHERNET, List.of(new byte[3], joined, new byte[200], new byte[0]));
        Path cut = folder.resolve("cut");
        Program.shell("editcap -s 100 " + file + " " + cut);
        Invocation run = Invocation.of("rss_bw -d mlx5_0 --replay " + cut);
        assertThat(run.succeed()).contains("3 sent, 3 received, 0 dropped here");
        assertThat(run.err()).contains("1 packets are left out", "cut 1 packets short");

        Program.shell("truncate -s 5000 " + file);
        Invocation.of("rss_bw -d mlx5_0 --replay " + file).failWith(1, "cut short after 1 packets");
    }

    @Test
    @OnRig(Rig.MODEL)
    void takesOnlyWhatMatchesAndWritesItsDrops() throws Exception {
        Future<Invocation> capture = capture(
                "--depth 8 -D 1 --time host -g 239.1.1.1:7,239.1.1.1 -p 5-6,6 --to 192.0.2.0/30 --from 198.51.100.1");
        for (String to : List.of("239.1.1.1 7", "192.0.2.4 5", "239.1.1.1 8", "239.1.1.2 5", "192.0.2.3 6")) {
            String[] parts = to.split(" ", 2);
            Model.inject(Frames.udp(at("198.51.100.1", 1), at(parts[0], Integer.parseInt(parts[1]))));
            Model.inject(Frames.udp(at("198.51.100.2", 1), at(parts[0], Integer.parseInt(parts[1]))));
        }
        byte[] flood = Frames.udp(at("198.51.100.1", 1), at("239.1.1.1", 5));
        IntStream.range(0, 2000).forEach(_ -> Model.inject(flood));
        String summary = DeviceFixture.result(capture).err();

        List<Map<String, String>> packets = Captures.tshark(output(), "udp.dstport");
        int dropped = 2002 - packets.size();
        assertThat(packets.stream().map(packet -> packet.get("udp.dstport")).distinct())
                .containsExactly("7", "6", "5");
        assertThat(summary).contains("host's clock", packets.size() + " packets captured, " + dropped + " dropped.");
        // The file ends with isb_ifdrop, the end of the options, and the block's length.
        byte[] bytes = Files.readAllBytes(output());
        assertThat(HexFormat.of().formatHex(bytes, bytes.length - 20, bytes.length - 16))
                .isEqualTo("05000800");
        assertThat(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong(bytes.length - 16))
                .isPositive()
                .isEqualTo(dropped);
    }

    private Program captureInAProcess(String... before) throws Exception {
        List<String> words = new ArrayList<>(List.of(before));
        words.addAll(Program.java(
                List.of(), OnBusyWire.class, "capture", "-w", output().toString(), "-d", "mlx5_0", "-p", "9000"));
        return Program.start(Program.command(words));
    }

    @Test
    @OnRig(Rig.MODEL)
    void signalLeavesAValidFile() throws Exception {
        Path pid = folder.resolve("pid");
        try (Program capture = captureInAProcess("sh", "-c", "echo $$ >" + pid + "; exec \"$@\"", "sh")) {
            capture.awaitOutput("Capturing on");
            eventually("it has packets", () -> output().toFile().length() > 5000);
            Program.shell("kill $(cat " + pid + ")");
            assertThat(capture.exitStatus()).isEqualTo(143);
            assertThat(capture.output())
                    .contains("\n" + Captures.tshark(output()).size() + " packets captured");
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    void fullDiskLeavesAValidFile() throws Exception {
        try (Program capture = captureInAProcess("prlimit", "--fsize=150001")) {
            assertThat(capture.exitStatus()).as(capture::output).isEqualTo(1);
            assertThat(capture.output())
                    .contains("File too large. It is valid, and has "
                            + Captures.tshark(output()).size() + " packets.");
            assertThat(Files.size(output())).isBetween(149_800L, 150_000L);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "-c 1, Say what to take",
        "--all -p 1, goes with none",
        "-p 9010-9000, The last port",
        "-p https, not a port",
        "--to 192.0.2.1:80, has a port",
        "--to 192.0.2.0/33, The prefix",
        "--to 192.0.2.1 --from ::1, different IP versions",
        "-g 192.0.2.1, not a multicast group",
        "-g 239.1.1.1 --from 192.0.2.0/24, one source",
        "--all -c 0, -c is",
        "--all -D NaN, -D is"
    })
    void badUsageIsNamedAndWritesNothing(String flags, String words) {
        Invocation.of("capture -w " + output() + " " + flags).failWith(2, words);
        assertThat(output()).doesNotExist();
    }
}
