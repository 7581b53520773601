package io.github.verbs4j.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Hosts;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import org.junit.jupiter.api.Test;

@OnRig(Rig.MODEL)
class BlockExamplesTest {
    @Test
    void oneClientFetchesFromTwoServers() throws Exception {
        try (Transcript transcript = new Transcript()) {
            transcript.run(ManyServers::main, Hosts.ROCE);
            assertThat(transcript.lines()).containsExactly("The sum is 42");
        }
    }

    @Test
    void aThousandBlocksAreFetchedByPolling() throws Exception {
        try (Transcript transcript = new Transcript()) {
            transcript.run(PolledFetches::main, Hosts.ROCE);
            assertThat(transcript.lines()).containsExactly("The sum is " + 999 * 1000 / 2);
        }
    }
}
