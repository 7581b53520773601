package io.github.verbs4j.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Program;
import java.util.List;
import org.junit.jupiter.api.Test;

class ErrnoTest {
    @Test
    void numbersAreThoseOfTheHeaders() throws Exception {
        String macros =
                Program.run(Program.command(List.of("cc", "-E", "-dM", "-include", "errno.h", "-x", "c", "/dev/null")));
        for (Errno errno : Errno.values()) {
            assertThat(macros).contains("#define " + errno + " " + errno.value() + "\n");
        }
    }
}
