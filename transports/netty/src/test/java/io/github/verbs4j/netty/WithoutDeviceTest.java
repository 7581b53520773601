package io.github.verbs4j.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.verbs4j.testing.Program;
import java.util.List;
import org.junit.jupiter.api.Test;

class WithoutDeviceTest {
    /** A JVM that denies native access has no device on any host. */
    @Test
    void theTransportSaysWhyItIsUnavailable() throws Exception {
        assertThat(Program.run(Program.command(Program.java(List.of("--illegal-native-access=deny"), Denied.class))))
                .contains("RDMA is not available: ", "--enable-native-access");
    }

    static final class Denied {
        static void main() {
            assertThat(Rdma.isAvailable()).isFalse();
            assertThatThrownBy(Rdma::ensureAvailability)
                    .isInstanceOf(UnsatisfiedLinkError.class)
                    .satisfies(error -> System.out.println(error.getMessage()));
            try (Loops loops = new Loops()) {
                assertThat(loops.server()
                                .childHandler(new Recorder())
                                .bind(Loops.ANY_PORT)
                                .awaitUninterruptibly()
                                .cause())
                        .hasMessageContaining("--enable-native-access");
            }
        }
    }
}
