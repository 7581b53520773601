package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The faults that need no device, and so no slow JVM in the VM. */
class DoctorWithoutDeviceTest {
    @Test
    void nativeAccessMustBeEnabled() throws Exception {
        assertThat(failure(doctor(List.of("--illegal-native-access=deny"))))
                .containsPattern("FAILED +java .*\n.*--enable-native-access");
    }

    @ParameterizedTest
    @CsvSource({"class, modprobe rdma_rxe", "class/infiniband/rxe0, modprobe ib_uverbs"})
    void aMissingModuleIsNamed(String present, String fix, @TempDir Path sysfs) throws Exception {
        Files.createDirectories(sysfs.resolve(present));
        ProcessBuilder doctor = doctor(List.of());
        doctor.environment().put("SYSFS_PATH", sysfs.toString());
        assertThat(failure(doctor)).containsPattern("FAILED +modules .*\n.*" + fix);
    }

    private static ProcessBuilder doctor(List<String> options) {
        return Program.command(Program.java(options, Main.class, "doctor"));
    }

    private static String failure(ProcessBuilder command) throws Exception {
        try (Program doctor = Program.start(command)) {
            assertThat(doctor.exitStatus()).isOne();
            return doctor.output();
        }
    }
}
