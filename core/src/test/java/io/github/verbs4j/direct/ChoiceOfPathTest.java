package io.github.verbs4j.direct;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.verbs4j.Context;
import io.github.verbs4j.DataPath;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which data path a completion queue gets, and what is said when it cannot have the direct one. */
class ChoiceOfPathTest extends DeviceFixture {
    private static final String PROPERTY = "verbs4j.dataPath";

    private static Context openWith(String value) {
        String before = System.getProperty(PROPERTY, "");
        System.setProperty(PROPERTY, value);
        try {
            return Verbs.open(Rig.deviceName());
        } finally {
            System.setProperty(PROPERTY, before);
        }
    }

    /** Without this, the rig for the direct path could pass on the verbs path. */
    @Test
    @OnRig(Rig.MODEL)
    void queuesAreOnThePathThatTheRigIsFor() {
        assertThat(domain.rcQueuePair().create().sendCompletions().dataPath())
                .isEqualTo("direct".equals(System.getProperty(PROPERTY)) ? DataPath.DIRECT : DataPath.VERBS);
    }

    @ParameterizedTest
    @OnRig(Rig.MODEL)
    @EnabledOnOs(architectures = "amd64")
    @CsvSource({"'',VERBS", "verbs,VERBS", "direct,DIRECT", "' Direct ',DIRECT"})
    void propertyChoosesForAContextUnlessABuilderInsists(String value, DataPath expected) {
        try (Context chosen = openWith(value)) {
            assertThat(chosen.completionQueue(1).create().dataPath()).isEqualTo(expected);
            assertThat(chosen.createProtectionDomain()
                            .workQueue()
                            .create()
                            .receiveCompletions()
                            .dataPath())
                    .isEqualTo(expected);
            for (DataPath path : DataPath.values()) {
                assertThat(path.whyUnavailable(chosen)).isEmpty();
                assertThat(chosen.completionQueue(1).dataPath(path).create().dataPath())
                        .isEqualTo(path);
            }
        }
    }

    @Test
    void unknownValueIsRefusedWithTheChoices() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> openWith("fast"))
                .withMessageContainingAll(PROPERTY, "'verbs'", "'direct'", "'fast'");
    }

    @Test
    @OnRig(Rig.VM)
    void otherDevicesKeepTheVerbsPathAndSayWhyToWhoeverInsists() {
        try (Context preferring = openWith("direct")) {
            String reason = DataPath.DIRECT.whyUnavailable(preferring).orElseThrow();
            assertThat(reason).contains("mlx5", "rxe0");
            assertThat(preferring.completionQueue(1).create().dataPath()).isEqualTo(DataPath.VERBS);
            assertThatExceptionOfType(UnsupportedVerbException.class)
                    .isThrownBy(() -> preferring.completionQueue(1).dataPath(DataPath.DIRECT))
                    .withMessage(reason);
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    @EnabledOnOs(architectures = "aarch64")
    void otherProcessorsKeepTheVerbsPathAndSayWhy() {
        try (Context preferring = openWith("direct")) {
            assertThat(DataPath.DIRECT.whyUnavailable(preferring).orElseThrow()).contains("needs x86-64");
            assertThat(preferring.completionQueue(1).create().dataPath()).isEqualTo(DataPath.VERBS);
        }
    }

    static final class WithSignatures {
        public static void main(String[] arguments) {
            try (Context context = openWith("direct")) {
                System.out.println(
                        context.completionQueue(1).create().dataPath() + " " + DataPath.DIRECT.whyUnavailable(context));
            }
        }
    }

    @Test
    @OnRig(Rig.MODEL)
    @EnabledOnOs(architectures = "amd64")
    void signaturesThatLibmlx5IsAskedForKeepTheVerbsPath() throws Exception {
        ProcessBuilder command = Program.command(Program.java(List.of(), WithSignatures.class));
        command.environment().put("MLX5_QP_SIGNATURE", "1");
        assertThat(Program.run(command)).contains("VERBS", "Unset MLX5_QP_SIGNATURE");
    }
}
