package io.github.verbs4j.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.Access;
import io.github.verbs4j.Context;
import io.github.verbs4j.MemoryRegion;
import io.github.verbs4j.ProtectionDomain;
import io.github.verbs4j.RcQueuePair;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.Link;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What shows only in a process of its own: leaks, exit, and the limits of an ordinary user. */
@OnRig
class ProcessTest {
    static final class Cycles {
        public static void main(String[] arguments) throws Exception {
            cycle(2000);
            long[] before = footprint();
            cycle(10_000);
            long[] after = footprint();
            System.out.printf(
                    "descriptors %+d, threads %+d, mappings %+d, resident KiB %+d%n",
                    after[0] - before[0], after[1] - before[1], after[2] - before[2], after[3] - before[3]);
        }

        private static void cycle(int count) throws Exception {
            for (int i = 0; i < count; i++) {
                try (Context context = Verbs.open(Rig.deviceName())) {
                    ProtectionDomain domain = context.createProtectionDomain();
                    MemoryRegion region = domain.allocate(8192, Access.REMOTE_WRITE);
                    RcQueuePair pair = Link.of(domain.rcQueuePair().sendDepth(4).receiveDepth(4))
                            .near();
                    pair.write(1, region, 0, 4096, region.remoteBuffer(), 4096);
                    DeviceFixture.succeed(pair.sendCompletions());
                }
                if (i % 500 == 0) {
                    System.gc();
                }
            }
        }

        private static long[] footprint() throws Exception {
            System.gc();
            long resident =
                    Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) * 4;
            return new long[] {
                Descriptors.count(),
                Thread.getAllStackTraces().size(),
                Files.readAllLines(Path.of("/proc/self/maps")).size(),
                resident
            };
        }
    }

    @Test
    @OnRig({Rig.MODEL, Rig.HOST})
    @Tag("soak")
    @Tag("one-path")
    void tenThousandCyclesLeaveTheProcessAsItWas() throws Exception {
        List<String> options =
                List.of("--enable-native-access=ALL-UNNAMED", "-Xms48m", "-Xmx48m", "-XX:+AlwaysPreTouch");
        String output = Program.run(Program.command(Program.java(options, Cycles.class)));
        Matcher growth = Pattern.compile("descriptors \\+0, threads \\+0, mappings ([-+]\\d+), resident KiB ([-+]\\d+)")
                .matcher(output);
        assertThat(growth.find()).as(output).isTrue();
        assertThat(Integer.parseInt(growth.group(1))).as(output).isLessThan(20);
        assertThat(Integer.parseInt(growth.group(2))).as(output).isLessThan(4096);
    }

    /** Passes the locked-memory limit, and then returns from main with everything open and a thread waiting. */
    static final class Careless {
        public static void main(String[] arguments) throws Exception {
            ProtectionDomain domain = Verbs.open(Rig.deviceName()).createProtectionDomain();
            RcQueuePair pair = domain.rcQueuePair().create();
            pair.connect(pair.localAddress());
            pair.receive(1, domain.allocate(4096, Access.LOCAL_WRITE), 0, 4096);
            Thread.startVirtualThread(
                    new FutureTask<>(() -> pair.receiveCompletions().await(done -> {}, 1, Duration.ofDays(1))));
            try {
                domain.allocate(64 << 20);
            } catch (VerbsException e) {
                System.out.println(e.getMessage());
            }
            System.out.println("leaving");
        }
    }

    @Test
    @OnRig(Rig.VM)
    void ordinaryUserIsToldOfTheLockedMemoryLimitAndCanExitWithEverythingOpen() throws Exception {
        // The one capability lets it read the class path, wherever that is; it does not lift the limit.
        List<String> command = new ArrayList<>(List.of(
                "prlimit",
                "--memlock=" + (8 << 20),
                "setpriv",
                "--reuid=65534",
                "--regid=65534",
                "--clear-groups",
                "--inh-caps=+dac_read_search",
                "--ambient-caps=+dac_read_search"));
        command.addAll(Program.java(List.of(), Careless.class));
        assertThat(Program.run(Program.command(command)))
                .contains(
                        "ibv_reg_mr on rxe0 failed with ENOMEM: 64 MiB on top of 4 KiB would pass the "
                                + "locked-memory limit of 8 MiB",
                        "ulimit -l",
                        "leaving");
    }
}
