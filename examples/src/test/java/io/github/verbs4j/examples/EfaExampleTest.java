package io.github.verbs4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import org.junit.jupiter.api.Test;

@OnRig(Rig.MODEL)
@OnFabric(Fabric.EFA)
class EfaExampleTest {
    @Test
    void bothHalvesArrive() throws Exception {
        try (Transcript transcript = new Transcript()) {
            transcript.run(SrdRead::main);
            assertThat(transcript.lines()).containsExactly("Hello, EFA");
        }
    }
}
