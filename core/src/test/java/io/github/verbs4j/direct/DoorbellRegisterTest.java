package io.github.verbs4j.direct;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.DataPath;
import io.github.verbs4j.QueuePairBuilder;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Rig;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;

/** A direct doorbell takes no lock, so it must never go to a register that libmlx5 may be copying a request into. */
@OnRig(Rig.MODEL)
@EnabledOnOs(architectures = "amd64")
class DoorbellRegisterTest extends DeviceFixture {
    /** Of more queue pairs than libmlx5 has registers to give out. */
    private Set<Long> registersOn(DataPath path) {
        Set<Long> registers = new HashSet<>();
        for (int round = 0; round < 10; round++) {
            for (QueuePairBuilder<?> builder : List.of(
                    domain.rcQueuePair(), domain.ucQueuePair(), domain.udQueuePair(), domain.rawPacketQueuePair())) {
                builder.sendCompletions(
                        context.completionQueue(128).dataPath(path).create());
                registers.add(Ring.ofSends(builder.create()).register().address());
            }
        }
        return registers;
    }

    @Test
    void theTwoPathsShareNoRegister() {
        assertThat(registersOn(DataPath.DIRECT)).doesNotContainAnyElementsOf(registersOn(DataPath.VERBS));
    }
}
