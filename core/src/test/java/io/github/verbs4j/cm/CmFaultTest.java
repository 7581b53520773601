package io.github.verbs4j.cm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.event.EventQueue;
import io.github.verbs4j.testing.Descriptors;
import io.github.verbs4j.testing.DeviceFixture;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Every command to the kernel's connection manager fails once. */
@OnRig(value = Rig.VM, mainVmOnly = true)
class CmFaultTest {
    private static final String LIBRARY = Program.compiled("libfailing_cm");

    static final class Sweep {
        private static final CmOptions OPTIONS =
                CmOptions.defaults().withTimeout(DeviceFixture.PATIENCE).withTrafficClass(8);

        public static void main(String[] arguments) throws Throwable {
            MethodHandle fail = Linker.nativeLinker()
                    .downcallHandle(
                            SymbolLookup.libraryLookup(Path.of(System.getenv("LD_PRELOAD")), Arena.global())
                                    .findOrThrow("fail_cm_command"),
                            FunctionDescriptor.of(JAVA_INT, JAVA_INT));
            connectOnce();
            int descriptors = Descriptors.count();
            int nth = 0;
            do {
                fail.invoke(++nth);
                try {
                    connectOnce();
                } catch (VerbsException e) {
                    System.out.println(e.getMessage());
                }
                System.out.println("descriptors left: " + (Descriptors.count() - descriptors));
            } while ((int) fail.invoke(0) == 0);
        }

        private static void connectOnce() throws InterruptedException {
            try (ConnectionManager manager = ConnectionManager.open()) {
                Listener listener = manager.listen(new InetSocketAddress("192.0.2.1", 0), OPTIONS);
                EventQueue<ConnectionEvent> events = manager.subscribe();
                listener.requests()
                        .listen(
                                request -> request.acceptAsync(
                                        request.rcQueuePair().create(), OPTIONS),
                                Runnable::run);
                manager.connectAsync(listener.localAddress(), OPTIONS);
                for (int end = 0; end < 2; end++) {
                    if (events.await(DeviceFixture.PATIENCE)
                                    .orElseThrow()
                                    .failure()
                                    .orElse(null)
                            instanceof RuntimeException failure) {
                        throw failure;
                    }
                }
            }
        }
    }

    @Test
    void eachFailureIsNamedAndLeavesNoDescriptor() throws Exception {
        List<String> command = new ArrayList<>(List.of("env", "LD_PRELOAD=" + LIBRARY));
        command.addAll(Program.java(List.of(), Sweep.class));
        String output = Program.run(Program.command(command));
        assertThat(output.lines().filter(line -> line.startsWith("descriptors")))
                .hasSizeGreaterThan(12)
                .containsOnly("descriptors left: 0");
        assertThat(output)
                .contains(
                        "rdma_create_id",
                        "rdma_set_option",
                        "rdma_bind_addr",
                        "rdma_listen",
                        "rdma_resolve_addr",
                        "rdma_resolve_route",
                        "rdma_connect",
                        "ENOMEM");
    }
}
