package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The flags that vendors' guides use, each tested for its effect. */
@OnRig(Rig.MODEL)
@Tag("one-path")
class GuideFlagsTest {
    /** A file that the device writes to must be on tmpfs. */
    static final class InMemory implements TempDirFactory {
        @Override
        public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext test) throws IOException {
            return Files.createTempDirectory(Path.of("/dev/shm"), "verbs4j");
        }
    }

    private static Invocation.Ends both(String line) throws Exception {
        return Invocation.both(line, line);
    }

    private static List<Double> row(String line) throws Exception {
        return Invocation.rows(both(line).client().succeed()).getFirst();
    }

    @Test
    void noPeakLeavesThePeakOut() throws Exception {
        assertThat(row("write_bw -n 20").get(2)).isPositive();
        assertThat(row("write_bw -n 20 -N").get(2)).isZero();
    }

    @ParameterizedTest
    @CsvSource({"write_bw, bandwidth", "send_bw, message_rate", "send_lat, latency"})
    void outputIsOneNumber(String test, String figure) throws Exception {
        assertThat(both(test + " -n 20 --output " + figure).client().succeed()).matches("\\d+\\.\\d{6}\\R");
    }

    @Test
    void outJsonHasPerftestsKeysAndTheTablesFigures(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("result.json");
        String test = "write_bw -n 20 -s 1K --report_gbits";
        String table = Invocation.both(test, test + " --out_json --out_json_file=" + file)
                .client()
                .succeed();
        JsonObject json = JsonParser.parseString(Files.readString(file)).getAsJsonObject();
        assertThat(json.getAsJsonObject("test_info").get("test").getAsString()).isEqualTo("RDMA_Write_BW_Test");
        assertThat(json.getAsJsonObject("test_info").get("Mtu").getAsInt()).isEqualTo(4096);
        assertThat(json.getAsJsonObject("results").get("MsgSize").getAsInt()).isEqualTo(1024);
        assertThat(json.getAsJsonObject("results").get("BW_average").getAsDouble())
                .isCloseTo(Invocation.rows(table).getFirst().get(3), within(0.006));
    }

    @Test
    void reversedMakesTheServerSend() throws Exception {
        Invocation.Ends ends = both("send_bw -n 20 --reversed --verify");
        assertThat(ends.server().succeed()).contains("TX depth").doesNotContain("RX depth");
        assertThat(ends.client().succeed()).contains("RX depth", "Verified 20");
    }

    /** Only the upper bound is checked, which a slow machine cannot break. */
    @ParameterizedTest
    @ValueSource(strings = {"1000 --rate_units p", "0.008 --rate_units g", "0.953674 --rate_units M"})
    void rateLimitHoldsMessagesBack(String limit) throws Exception {
        List<Double> row = row("write_bw -n 200 -s 1000 --burst_size 10 --rate_limit " + limit);
        assertThat(row.get(4) * 1e6).isLessThan(1000 * 200 / 190.0 + 1);
    }

    @Test
    void latencyGapIsInEveryRoundTrip() throws Exception {
        assertThat(row("read_lat -n 20 --latency_gap 2000").get(2)).isGreaterThan(1995);
    }

    @Test
    @EnabledOnOs(architectures = "amd64", disabledReason = "qemu-user reports no CPU time")
    void cpuUtilAddsAColumn() throws Exception {
        String out = both("write_bw -D 1 --cpu_util").client().succeed();
        assertThat(out).contains("CPU_Util[%]");
        assertThat(Invocation.rows(out).getFirst().get(5)).isPositive();
    }

    @Test
    void reportBothGivesTheTwoPartsOfTheSum() throws Exception {
        List<List<Double>> rows =
                Invocation.rows(both("write_bw -n 20 -b --report-both").client().succeed());
        assertThat(rows).hasSize(3);
        assertThat(rows.get(1).get(3) + rows.get(2).get(3))
                .isCloseTo(rows.getFirst().get(3), within(0.02));
    }

    @Test
    void aLimitThatIsMissedFailsTheRun() throws Exception {
        Invocation.both("write_bw -n 20", "write_bw -n 20 -w 1e9").client().failWith(1, "that -w asks for");
        Invocation.both("write_bw -n 20", "write_bw -n 20 -y 1e-9").client().succeed();
    }

    @Test
    void mmapPutsThePayloadsInTheFile(@TempDir(factory = InMemory.class) Path folder) throws Exception {
        Path file = Files.write(folder.resolve("buffer"), new byte[1 << 20]);
        String test = "write_bw -n 20 -s 1K --verify";
        Invocation.both(test + " --mmap " + file, test).server().succeed();
        assertThat(Files.readAllBytes(file)).isNotEqualTo(new byte[1 << 20]);
    }

    @Test
    void performWarmUpSendsAQueueMore(@TempDir(factory = InMemory.class) Path folder) throws Exception {
        Path file = Files.write(folder.resolve("counter"), new byte[1 << 16]);
        String test = "atomic_bw -n 20 -t 8 -s 8";
        Invocation.both(test + " --mmap " + file, test + " --perform_warm_up")
                .server()
                .succeed();
        LongBuffer counters = ByteBuffer.wrap(Files.readAllBytes(file))
                .order(ByteOrder.nativeOrder())
                .asLongBuffer();
        assertThat(IntStream.range(0, counters.limit()).mapToLong(counters::get).sum())
                .isEqualTo(28);
    }

    @Test
    void anEndlessRunReportsEachIntervalAndItsServerEndsWithIt() throws Exception {
        String line = Perftest.line("write_bw -s 1K -D 1 --run_infinitely --warm-up 0");
        Running server = Running.start(line);
        try (Running client = Running.start(line + " localhost")) {
            DeviceFixture.eventually(
                    "two results", () -> Invocation.rows(client.output()).size() >= 2);
            assertThat(Invocation.rows(client.output()).get(1).get(1)).isPositive();
        }
        assertThat(server.status()).as(server::output).isZero();
    }
}
