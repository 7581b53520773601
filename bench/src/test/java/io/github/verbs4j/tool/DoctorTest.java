package io.github.verbs4j.tool;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each fault is real. Those that would harm other tests are made in a mount namespace of the doctor's own. */
@OnRig(value = Rig.VM, mainVmOnly = true)
class DoctorTest {
    @Test
    void roceAndIwarpBothPass() {
        assertThat(Invocation.of("doctor").succeed())
                .contains("rxe0 port 1 delivered 8 writes", "siw0 port 1 delivered 8 writes")
                .doesNotContain("FAILED");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            mount --bind /dev/null /usr/lib/x86_64-linux-gnu/libibverbs.so.1; exec | libibverbs | Install libibverbs1
            mount -t tmpfs none /etc/libibverbs.d; exec                            | providers  | ibverbs-providers
            mount -t tmpfs none /dev/infiniband; exec                              | nodes      | --device
            """)
    void aBrokenHostFailsWithItsFix(String fault, String check, String fix) throws Exception {
        assertThat(failedDoctor(fault)).containsPattern("FAILED +" + check + " .*\n +Fix: .*" + fix);
    }

    @Test
    void aProcessWithoutPrivilegesIsToldWhatItLacks() throws Exception {
        String forbidden = "cp -a /dev/infiniband /run/forbidden; chmod 0 /run/forbidden/*; "
                + "mount --bind /run/forbidden /dev/infiniband; ulimit -l 64; ";
        assertThat(failedDoctor(forbidden + "exec setpriv --bounding-set=-all --inh-caps=-all"))
                .containsPattern("WARNING +memlock +Only 64 KiB.*\n.*ulimit -l")
                .containsPattern("WARNING +CAP_NET_RAW")
                .containsPattern("WARNING +librdmacm")
                .containsPattern("WARNING +nodes .*may not open.*\n.*udev")
                .containsPattern("FAILED +device ");
    }

    @Test
    void aPortThatIsDownOrBadlySetUpIsNamed() throws Exception {
        Program.shell("ip link add sick0 mtu 1500 type dummy; rdma link add sick type rxe netdev sick0");
        try {
            Invocation down = Invocation.of("doctor -d sick");
            assertThat(down.status()).isOne();
            assertThat(down.out()).containsPattern("FAILED +port .*DOWN.*\n.*ip link set");
            Program.shell("ip link set sick0 up");
            assertThat(Invocation.of("doctor -d sick").out())
                    .containsPattern("gids .*(link-local|no GID).*\n.*ip addr add")
                    .containsPattern("WARNING +mtu .*1024.*\n.*4200");
        } finally {
            Program.shell("timeout 5 rdma link delete sick; ip link delete sick0");
        }
    }

    private static String failedDoctor(String fault) throws Exception {
        List<String> command = new ArrayList<>(List.of("unshare", "--mount", "bash", "-ec", fault + " \"$@\"", "-"));
        command.addAll(Program.java(List.of(), Main.class, "doctor"));
        try (Program doctor = Program.start(Program.command(command))) {
            assertThat(doctor.exitStatus()).as(doctor::output).isOne();
            return doctor.output();
        }
    }
}
