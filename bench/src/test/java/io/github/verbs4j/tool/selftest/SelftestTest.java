package io.github.verbs4j.tool.selftest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.CompletionStatus;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Operation;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import io.github.verbs4j.tool.selftest.Outcome.Status;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelftestTest {
    @Test
    @OnRig(Rig.MODEL)
    void deviceThatCompletesNothingFailsInTimeAndLeaksNothing() throws Exception {
        int before = Model.liveObjects();
        Model.setPaused(true);
        try {
            List<Outcome> outcomes = new Selftest(
                            Verbs.devices().getFirst(), 1, Duration.ofMillis(100), Duration.ofMillis(300))
                    .run(Set.of(DataPath.values()), _ -> {});
            assertThat(outcomes).extracting(Outcome::status).containsOnly(Status.FAILED);
            assertThat(outcomes.getLast().detail()).contains("used up the time");
        } finally {
            Model.restore();
        }
        assertThat(Model.liveObjects()).isEqualTo(before);
    }

    @Test
    void completionThatDiffersFromTheVerbsPathsIsAFailure() {
        Ended eight = new Ended(1, Operation.RECEIVE, CompletionStatus.SUCCESS, 8, OptionalInt.empty());
        Ended nine = new Ended(1, Operation.RECEIVE, CompletionStatus.SUCCESS, 9, OptionalInt.empty());
        Outcome verbs = passed(DataPath.VERBS, eight, eight);
        assertThat(passed(DataPath.DIRECT, eight, eight).comparedWith(verbs).status())
                .isEqualTo(Status.PASSED);
        Outcome other = passed(DataPath.DIRECT, eight, nine).comparedWith(verbs);
        assertThat(other.status()).isEqualTo(Status.FAILED);
        assertThat(other.detail()).containsSubsequence("completion 1", "bytes=9", "verbs path", "bytes=8");
        assertThat(passed(DataPath.DIRECT, eight).comparedWith(verbs).detail()).contains("completion 1 is missing");
    }

    private static Outcome passed(DataPath path, Ended... completions) {
        return new Outcome("rc-send", path, Status.PASSED, "", List.of(completions));
    }

    @ParameterizedTest
    @CsvSource({"1, 9, 0, byte 1 is 9", "1, 2, 7, byte 2 is 7"})
    void wrongOrSurplusByteIsNamed(byte first, byte second, byte third, String words) {
        assertThatThrownBy(() -> Testbed.expectOnly(
                        MemorySegment.ofArray(new byte[] {1, 2}),
                        MemorySegment.ofArray(new byte[] {first, second, third})))
                .hasMessageContaining(words);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            no path to GID fe80:0000:0000:0000:0002:c903:0000:0002 from | no path to GID <address> from
            Check that 192.0.2.1 answers                                | Check that <address> answers
            to db-7.example.org/192.0.2.1:4791 failed                   | to <address> failed
            to node/[2001:db8::1%eth0]:18515.                           | to <address>.
            one of: [3 (2001:db8:0:0:0:0:0:1, ROCE_V2)]                 | one of: [3 (<address>, ROCE_V2)]
            queue pair 7 at LID 12 on port 1                            | queue pair 7 at LID <address> on port 1
            on rocex0002c90300a1b2c3 failed                             | on rocex<address> failed
            on mlx5_0 failed with ENOMEM: 64 MiB                        | on mlx5_0 failed with ENOMEM: 64 MiB
            """)
    void addressesAndHostNamesAreTakenOut(String message, String published) {
        assertThat(Redaction.of(message)).isEqualTo(published);
    }
}
