package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Context;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@OnRig(Rig.MODEL)
@OnFabric(Fabric.EFA)
class EfaToolTest {
    private static boolean hasWrites() {
        try (Context context = Verbs.open()) {
            return context.attributes().supportsSrdWrites();
        }
    }

    @ParameterizedTest
    @EnabledOnOs(architectures = "amd64")
    @ValueSource(strings = {"send_bw -n 40 -q 2 -l 4", "send_lat -n 20", "read_bw -n 20 -s 100000", "read_lat -n 20"})
    void srdAgainstCInBothRoles(String test) throws Exception {
        assertThat(Perftest.HOST.serve(test + " -c SRD -x 0", "").java()).containsPattern("Connection type +: SRD");
        assertThat(Perftest.HOST.call(test + " -c SRD -x 0", "").c()).containsPattern("Connection type +: SRD");
    }

    @ParameterizedTest
    @ValueSource(strings = {"write_bw -n 200 -s 20000", "write_bw -n 20 --write_with_imm", "write_lat -n 20"})
    void writesRunWhereLibefaHasThemAndAreRefusedElsewhere(String test) throws Exception {
        if (hasWrites()) {
            assertThat(Invocation.rows(Invocation.both(test + " -c SRD", test + " -c SRD")
                            .client()
                            .succeed()))
                    .hasSize(1);
        } else {
            Invocation.both(test + " -c SRD", test + " -c SRD").client().failWith(1, "rdma-core 46");
        }
    }

    @Test
    void sendsAreVerifiedThoughTheyOvertakeEachOther() throws Exception {
        String line = "send_bw -c SRD -n 300 -s 1000 --verify --json";
        assertThat(Invocation.both(line, line).server().succeed()).containsPattern("verified\\w*\": 300");
    }

    @Test
    void theDefaultServiceIsRefusedWithTheFlagToUse() throws Exception {
        Invocation.both("send_bw", "send_bw").client().failWith(1, "Use -c SRD");
    }

    @Test
    void selftestDoctorAndDevinfoKnowIt() {
        assertThat(Invocation.of("selftest efa_0").succeed())
                .containsPattern("ud-send +verbs +passed")
                .containsPattern("srd-send +verbs +passed")
                .containsPattern("srd-read +verbs +passed")
                .containsPattern("srd-queue-key +verbs +passed")
                .containsPattern("srd-write +verbs +" + (hasWrites() ? "passed" : "not offered"))
                .containsPattern("rc-send +verbs +not offered");
        assertThat(Invocation.of("doctor").succeed()).contains("8 SRD messages intact");
        assertThat(Invocation.of("devinfo").succeed())
                .containsPattern("srd_reads:? +(true|yes)")
                .contains("EFA");
    }
}
