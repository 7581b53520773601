package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelftestCommandTest {
    @Test
    @OnRig
    void deviceOfTheRigPasses() {
        String table = Invocation.of("selftest -d " + Rig.deviceName()).succeed();
        assertPassed(table, "rc-send", "rc-read", "rc-batch", "protection", "events", "worker");
        if (Rig.current() != Rig.HOST) {
            assertPassed(
                    table, "rc-inline", "uc-send", "ud-send", "atomics", "memory-window", "shared-receives", "reset");
        }
        if (Rig.current() == Rig.MODEL) {
            assertPassed(table, "timestamps", "raw-packet", "hardware-rss");
        } else if (Rig.current() == Rig.VM) {
            assertPassed(table, "connection-manager");
            assertThat(table).containsPattern("hardware-rss .*not offered");
        }
    }

    @Test
    @OnRig(value = Rig.VM, mainVmOnly = true)
    void iwarpPassesWhatItOffers() {
        String table = Invocation.of("selftest -d siw0").succeed();
        assertPassed(table, "rc-send", "rc-write", "rc-read", "shared-receives", "worker", "connection-manager");
        assertThat(table).containsPattern("ud-send .*not offered");
    }

    @Test
    @OnRig(Rig.MODEL)
    void missingPrivilegeIsNoFailure() {
        Model.setNetRaw(false);
        try {
            assertThat(Invocation.of("selftest").succeed()).containsPattern("hardware-rss .*not offered .*CAP_NET_RAW");
        } finally {
            Model.restore();
        }
    }

    @ParameterizedTest
    @OnRig(Rig.MODEL)
    @CsvSource(delimiter = '|', textBlock = """
            0x1414 | NO_QUERY_QP NO_INLINE_DATA                   | rc-inline | rc-batch
            0x8086 | NO_REUSE_AFTER_RESET                         | reset     | rc-send
            0x1425 | READS_NEED_REMOTE_WRITE                      | multicast | rc-read
            0x15b3 | TWO_RAW_STATES NO_SELF_LOOPBACK              | multicast | hardware-rss
            """)
    void otherAdaptersPassWhatTheyOffer(int vendor, String quirks, String lacking, String working) {
        Model.setVendor(vendor, 0);
        Model.setQuirks(Stream.of(quirks.split(" ")).map(Model.Quirk::valueOf).toArray(Model.Quirk[]::new));
        try {
            String table = Invocation.of("selftest --data-path verbs").succeed();
            assertPassed(table, working);
            assertThat(table).containsPattern(lacking + " .*not offered");
        } finally {
            Model.restore();
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    void portWithNoGidPassesWhatNeedsNone() {
        Model.clearGids();
        try {
            String table = Invocation.of("selftest mlx5_0").succeed();
            assertPassed(table, "raw-packet", "hardware-rss");
            assertThat(table).containsPattern("rc-send .*not offered .*no GID");
        } finally {
            Model.restore();
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    void reportHasLimitsAndNoAddresses() {
        assertThat(Invocation.of("selftest --json").succeed())
                .contains("\"max_qp_wr\"", "\"kernel\"", "libibverbs.so.1")
                .doesNotContain("guid", "\"gids\"", "_lid")
                .doesNotContainPattern("192\\.0\\.2|\\p{XDigit}{2}:\\p{XDigit}{2}");
    }

    private static void assertPassed(String table, String... checks) {
        assertThat(List.of(checks))
                .allSatisfy(check -> assertThat(table).containsPattern("(?m)^" + check + " +(\\w+ +)?passed"));
    }
}
