package io.github.verbs4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.testing.OnRig;
import io.github.verbs4j.testing.Program;
import io.github.verbs4j.testing.Rig;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a user is told on a host where RDMA cannot work. Each case has a JVM of its own. */
class UnavailableTest {
    @TempDir
    Path scratch;

    /** Initialises every public class, and says why RDMA is unavailable. */
    static final class Probe {
        public static void main(String[] arguments) throws Exception {
            if (Rig.current() != Rig.VM) {
                initialisePublicClasses();
            }
            System.out.println(Verbs.whyUnavailable().orElse("available"));
            try (Context context = Verbs.open()) {
                System.out.println("opened " + context);
            } catch (VerbsException e) {
                System.out.println("open: " + e.getMessage());
            }
        }

        private static void initialisePublicClasses() throws Exception {
            Path classes = Path.of(Verbs.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
            try (Stream<Path> files = Files.walk(classes)) {
                for (Path file : files.filter(path -> path.toString().matches(".*/[A-Z][\\w$]*\\.class"))
                        .toList()) {
                    String name = classes.relativize(file)
                            .toString()
                            .replace(".class", "")
                            .replace('/', '.');
                    if (!name.contains(".internal.")
                            && Modifier.isPublic(Class.forName(name, false, Probe.class.getClassLoader())
                                    .getModifiers())) {
                        Class.forName(name);
                    }
                }
            }
        }
    }

    private String probe(Map<String, String> environment, String... options) throws Exception {
        ProcessBuilder builder = Program.command(Program.java(List.of(options), Probe.class));
        builder.environment().putAll(environment);
        return Program.run(builder);
    }

    @Test
    void deniedNativeAccessNamesTheFlag() throws Exception {
        assertThat(probe(Map.of(), "--illegal-native-access=deny"))
                .startsWith("Native access is denied")
                .contains("open: Native access", "--enable-native-access=ALL-UNNAMED");
    }

    @Test
    void anotherProcessorIsNamed() throws Exception {
        String reason = "verbs4j runs only on Linux on x86-64 or aarch64, and this is Linux on ppc64le.";
        assertThat(probe(Map.of(), "-Dos.arch=ppc64le")).startsWith(reason).contains("open: " + reason);
    }

    @Test
    void missingLibraryNamesThePackage() throws Exception {
        // The loader stops at the first file of that name, so an empty one is as good as none.
        Files.createFile(scratch.resolve("libibverbs.so.1"));
        assertThat(probe(Map.of("LD_LIBRARY_PATH", scratch.toString())))
                .contains("open: libibverbs.so.1 could not be loaded. Install libibverbs1");
    }

    @Test
    void developmentPackageIsNotNeeded() throws Exception {
        Files.createFile(scratch.resolve("libibverbs.so"));
        assertThat(probe(Map.of("LD_LIBRARY_PATH", scratch.toString()))).containsPattern("^(available|No RDMA device)");
    }

    @Test
    void hostWithoutDevicesIsToldHowToGetOne() throws Exception {
        assumeTrue(Verbs.devices().isEmpty());
        assertThat(probe(Map.of()))
                .startsWith("No RDMA device was found")
                .contains("rdma link add")
                .doesNotContain("Exception");
    }

    @Test
    @OnRig(value = Rig.VM, mainVmOnly = true)
    void containerWithoutDeviceNodesOrProvidersIsToldWhich() throws Exception {
        assertThat(probeHiding("/dev/infiniband"))
                .contains("open: The kernel has rxe0, siw0, but /dev/infiniband has no device node");
        assertThat(probeHiding("/usr/lib/x86_64-linux-gnu/libibverbs"))
                .contains("no provider for it. Install ibverbs-providers");
    }

    private static String probeHiding(String folder) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                "unshare",
                "-m",
                "--propagation",
                "unchanged",
                "sh",
                "-c",
                "mount -t tmpfs none \"$0\" && exec \"$@\"",
                folder));
        command.addAll(Program.java(List.of(), Probe.class));
        return Program.run(Program.command(command));
    }
}
