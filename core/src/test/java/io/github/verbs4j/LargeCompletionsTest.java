package io.github.verbs4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * With completions of 128 bytes, libmlx5 of rdma-core 44 copies an answer that comes inside one from the wrong place.
 * The kernel puts answers there only for a queue pair that signals all requests or opts in, and ours must do neither.
 */
@OnRig(Rig.MODEL)
class LargeCompletionsTest extends DeviceFixture {
    public static void main(String[] arguments) throws Exception {
        LargeCompletionsTest test = new LargeCompletionsTest();
        test.openDevice();
        RcQueuePair pair = Link.of(test.domain.rcQueuePair()).near();
        MemoryRegion remote = test.filled(random(64, 1));
        for (int length : List.of(1, 32, 33, 64)) {
            MemoryRegion local = test.blank(length);
            pair.read(1, local, 0, length, remote.remoteBuffer(), 0);
            succeed(pair.sendCompletions());
            assertThat(bytes(local)).isEqualTo(bytes(remote, 0, length));
        }
        MemoryRegion former = test.blank(Long.BYTES);
        pair.fetchAndAdd(2, former, 0, remote.remoteBuffer(), 0, 1, SendFlags.NONE);
        succeed(pair.sendCompletions());
        assertThat(former.segment().get(JAVA_LONG, 0))
                .isEqualTo(remote.segment().get(JAVA_LONG, 0) - 1);
        System.out.println("All answers are right");
    }

    @Test
    void smallReadsAndAtomicsGiveTheRightBytes() throws Exception {
        ProcessBuilder command =
                Program.command(Program.java(List.of("-Dverbs4j.dataPath=verbs"), LargeCompletionsTest.class));
        command.environment().put("MLX5_CQE_SIZE", "128");
        assertThat(Program.run(command)).contains("All answers are right");
    }
}
