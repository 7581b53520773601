package io.github.verbs4j.tool;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.gson.JsonObject;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Both ends as threads of this JVM. */
@OnRig({Rig.MODEL, Rig.HOST})
class JavaPeersTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            send_lat -n 20 -s 300,                   40
            send_lat -n 20 -c UD -e --use-srq,       40
            write_lat -n 20 -s 1K,                   40
            read_lat -n 20 -s 5000 -e,               20
            atomic_lat -n 20 -A CMP_AND_SWAP,        20
            send_bw -n 300 -s 1K -q 2 -b,            1200
            send_bw -n 300 -s 100 -q 3 --use-srq,    900
            send_bw -n 50 -s 5K -c UC -l 10,         50
            send_bw -n 10 -a -c UD,                  120
            write_bw -n 300 -s 1K -q 2 -Q 7,         64
            read_bw -n 300 -s 1K -b,                 600
            atomic_bw -n 300 -q 2,                   600
            send_bw -n 300 -s 64 --recv_post_list 8, 300
            write_bw -n 300 -s 1K --write_with_imm,  32
            write_lat -n 20 --write_with_imm,        40
            send_bw -n 96 -s 64 -l 8 -Q 2 -e,        96
            write_bw -n 96 -s 64 -l 8 -Q 2 -I 64,    32
            read_bw -n 96 -s 64 -l 8 -Q 2,           96
            read_bw -n 20 -u 0 --no_lock,            20
            """)
    void everyPayloadIsChecked(String test, int payloads) throws Exception {
        Invocation.Ends ends = Invocation.both(test + " --verify", test + " --verify");
        assertThat(ends.client().succeed()).contains("Verified " + payloads + " payloads");
        assertThat(ends.server().succeed()).contains("Verified " + payloads + " payloads");
    }

    @ParameterizedTest
    @CsvSource({"write_bw, read_bw, read_bw", "send_bw -s 64, send_bw -s 1K, -s 1024", "read_bw, read_bw -b, no -b"})
    void bothEndsNameAMismatch(String server, String client, String words) throws Exception {
        Invocation.Ends ends = Invocation.both(server, client);
        ends.server().failWith(1, words);
        ends.client().failWith(1, words);
    }

    /** The count of verified reads is a second witness to the bytes, and -D sets the time. */
    @Test
    void bandwidthIsTheBytesOverTheTime() throws Exception {
        String test = "read_bw -D 2 -s 4K -t 16 --verify";
        Invocation.Ends ends = Invocation.both(test + " --report_gbits", test + " --json");
        JsonObject run = ends.client().json();
        double bytesPerSecond = run.getAsJsonArray("results")
                .get(0)
                .getAsJsonObject()
                .get("bytes_per_second")
                .getAsDouble();
        long reads = run.get("verified_payloads").getAsLong();
        // A queue's worth, and one request that closes it, complete after the time is up.
        assertThat(bytesPerSecond * 2 / 4096).isBetween(reads - 17.0, (double) reads);
        assertThat(Invocation.rows(ends.server().succeed()).getFirst().get(3))
                .isCloseTo(bytesPerSecond * 8e-9, within(0.006));
    }

    @Test
    void samplesAreListedAndSummedUpInAnyLocale() throws Exception {
        Locale before = Locale.getDefault();
        Locale.setDefault(Locale.GERMANY);
        try {
            String out = Invocation.both("read_lat -n 23", "read_lat -n 23 -H")
                    .client()
                    .succeed();
            List<Double> samples = out.lines()
                    .filter(line -> line.matches("\\d+, .*"))
                    .map(line -> Double.valueOf(line.substring(line.indexOf(' '))))
                    .toList();
            assertThat(samples).hasSize(21).isSorted();
            assertThat(Invocation.rows(out).getFirst().get(4))
                    .isCloseTo(samples.get(10), within(0.01 + samples.get(10) / 500));
        } finally {
            Locale.setDefault(before);
        }
    }

    @ParameterizedTest
    @CsvSource({"GET / HTTP/1.1 Host: a, neither perftest nor verbs4j", "6.0, sent nothing for 1 s"})
    void aStrangerOnThePortIsToldApart(String words, String complaint) throws Exception {
        try (ServerSocket stranger = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Future<Invocation> client = DeviceFixture.inBackground(() -> Invocation.of(
                    "send_lat --timeout 1 localhost -d " + Rig.deviceName() + " -p " + stranger.getLocalPort()));
            try (Socket socket = stranger.accept()) {
                socket.getOutputStream().write(words.getBytes(US_ASCII));
                DeviceFixture.result(client).failWith(1, complaint);
            }
        }
    }
}
