package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.io.File;
import org.junit.jupiter.api.Test;

/** Flags whose effect shows only in the kernel. */
@OnRig(value = Rig.VM, mainVmOnly = true)
class KernelFlagsTest {
    private static long freeHugePages() {
        return Long.parseLong(contentOf(new File("/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages"))
                .strip());
    }

    @Test
    void hugePagesAreTakenWhileTheTestRuns() throws Exception {
        Program.shell("echo 4 >/proc/sys/vm/nr_hugepages");
        try {
            long before = freeHugePages();
            String line = Perftest.line("write_bw -n 20 -s 1K --warm-up 0");
            try (Running server = Running.start(line + " --use_hugepages --wait_destroy 60")) {
                Invocation.of(line + " localhost").succeed();
                assertThat(freeHugePages()).as(server::output).isLessThan(before);
            }
            DeviceFixture.eventually("they are given back", () -> freeHugePages() == before);
        } finally {
            Program.shell("echo 0 >/proc/sys/vm/nr_hugepages");
        }
    }

    @Test
    void countersShowTheTraffic() throws Exception {
        String out = Invocation.both("send_bw -n 20 -s 64 -W hw_counters/rdma_recvs", "send_bw -n 20 -s 64")
                .server()
                .succeed();
        assertThat(out).contains("hw_counters/rdma_recvs=20");
    }
}
