package io.github.verbs4j.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.Agent;
import io.github.verbs4j.testing.Fabric;
import io.github.verbs4j.testing.OnFabric;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.util.List;
import org.junit.jupiter.api.Test;

@OnRig(Rig.MODEL)
@OnFabric(Fabric.EFA)
class EfaAgentTest {
    @Test
    void itSaysWhyAndUsesTcp() throws Exception {
        assertThat(Program.run(Program.command(Program.java(List.of(Agent.flag("report")), StartTest.OneByte.class))))
                .startsWith("verbs4j: using TCP. efa_0 has no RC queue pairs")
                .contains("read 7", "0 connections by RDMA", "2 by TCP {NO_DEVICE=2}");
    }
}
