package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Model;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import org.junit.jupiter.api.Test;

class SelftestCommandTest {
    @Test
    @OnRig
    void deviceOfTheRigPasses() {
        String table = Invocation.of("selftest -d " + Rig.deviceName()).succeed();
        assertPassed(table, "rc-send", "rc-read", "rc-batch", "protection", "events");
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
        assertPassed(table, "rc-send", "rc-write", "rc-read", "shared-receives", "connection-manager");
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
