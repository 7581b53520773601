package io.github.verbs4j.checks;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What softroce-ci/run refuses before it downloads or boots anything. */
class VmOptionsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --arch riscv64 true                     | the processor is x86_64 or aarch64, not
            --arch                                  | --arch needs a value
            --arch=aarch64 --siw true               | aarch64 has one kernel and one rdma-core, and no siw
            --arch arm64 --kernel 6.1 true          | aarch64 has one kernel and one rdma-core, and no siw
            --rdma-core latest --arch aarch64 true  | aarch64 has one kernel and one rdma-core, and no siw
            --arch amd64 --kernel 5.10 true         | the kernel is 6.1 or 6.12, not
            """)
    void aBadOptionIsNamed(String words, String message) throws Exception {
        ProcessBuilder run = Workshop.command(Rig.root(), "softroce-ci/run");
        run.command().addAll(List.of(words.split(" ")));
        try (Program program = Program.start(run)) {
            assertThat(program.exitStatus()).isEqualTo(2);
            assertThat(program.output()).contains(message);
        }
    }
}
