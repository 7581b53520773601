package io.github.verbs4j.tool.doctor;

import io.github.verbs4j.Device;
import io.github.verbs4j.Verbs;
import io.github.verbs4j.cm.ConnectionManager;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.tool.cli.ThisProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What must be right before a device can be opened, and the limits of this process. */
final class HostChecks {
    private static final int CAP_NET_RAW = 13;
    private static final int CAP_IPC_LOCK = 14;
    private static final long AMPLE_LOCKED_BYTES = 64 << 20;
    private static final String PROVIDERS = "Install ibverbs-providers (Debian, Ubuntu) or libibverbs (Fedora, RHEL).";

    private HostChecks() {}

    /** Stops at the first failure, which would only cause more. */
    static List<Finding> prerequisites() {
        List<Finding> findings = new ArrayList<>();
        List<Supplier<Finding>> checks = List.of(
                HostChecks::java,
                HostChecks::library,
                HostChecks::modules,
                HostChecks::deviceNodes,
                HostChecks::providers);
        for (Supplier<Finding> check : checks) {
            findings.add(check.get());
            if (findings.getLast().isFailure()) {
                break;
            }
        }
        return findings;
    }

    private static Finding java() {
        String version = "Java " + Runtime.version();
        return Verbs.class.getModule().isNativeAccessEnabled()
                ? Finding.ok("java", version + ", with native access")
                : Finding.failed(
                        "java",
                        version + " has no native access.",
                        "Start it with --enable-native-access=ALL-UNNAMED.");
    }

    private static Finding library() {
        try {
            return Finding.ok(
                    "libibverbs", "loaded; devices listed: " + Verbs.devices().size());
        } catch (VerbsException e) {
            return Finding.failed("libibverbs", e, PROVIDERS);
        }
    }

    private static Finding modules() {
        List<String> devices = list("infiniband");
        if (devices.isEmpty()) {
            return Finding.failed(
                    "modules",
                    "The kernel has no RDMA device.",
                    "Load the adapter's driver, or add soft-RoCE with "
                            + "`modprobe rdma_rxe && rdma link add rxe0 type rxe netdev eth0`.");
        }
        return nodes().isEmpty()
                ? Finding.failed("modules", "The kernel offers no verbs to user space.", "Run `modprobe ib_uverbs`.")
                : Finding.ok("modules", "the kernel has " + String.join(", ", devices));
    }

    /** libibverbs reports a node that is forbidden as one that is missing, so this looks for itself. */
    private static Finding deviceNodes() {
        List<Path> present = nodes().stream()
                .map(node -> Path.of("/dev/infiniband", node))
                .filter(Files::exists)
                .toList();
        List<Path> forbidden = present.stream()
                .filter(node -> !Files.isReadable(node) || !Files.isWritable(node))
                .toList();
        if (!forbidden.isEmpty()) {
            return Finding.warning(
                    "nodes",
                    "This user may not open " + forbidden + ".",
                    "Make them readable and writable, as rdma-core's udev rules do.");
        }
        // A provider need not use these nodes, so their absence is a fault only if it leaves no device.
        return present.isEmpty() && Verbs.devices().isEmpty()
                ? Finding.failed(
                        "nodes",
                        "/dev/infiniband has no device node.",
                        "In a container, pass it in with `--device /dev/infiniband`.")
                : Finding.ok("nodes", "none is forbidden");
    }

    private static Finding providers() {
        List<String> names = Verbs.devices().stream().map(Device::name).toList();
        if (names.isEmpty()) {
            return Finding.failed("providers", "libibverbs has no provider for any device.", PROVIDERS);
        }
        List<String> missing = list("infiniband").stream()
                .filter(name -> !names.contains(name))
                .toList();
        return missing.isEmpty()
                ? Finding.ok("providers", "every device has one")
                : Finding.warning("providers", "There is no provider or no node for " + missing + ".", PROVIDERS);
    }

    static List<Finding> extras() {
        return List.of(connectionManager(), lockedMemory(), rawPackets());
    }

    private static Finding connectionManager() {
        try (ConnectionManager _ = ConnectionManager.open()) {
            return Finding.ok("librdmacm", "the connection manager works");
        } catch (UnsupportedVerbException e) {
            return Finding.ok("librdmacm", "not offered. " + e.getMessage());
        } catch (VerbsException e) {
            return Finding.warning(
                    "librdmacm",
                    "-R and iWARP cannot work: " + e.getMessage(),
                    "Install librdmacm, run `modprobe rdma_ucm`, and let this user open /dev/infiniband/rdma_cm.");
        }
    }

    private static Finding lockedMemory() {
        long limit = ThisProcess.lockedMemoryLimit();
        if (limit == ThisProcess.UNLIMITED || ThisProcess.has(CAP_IPC_LOCK)) {
            return Finding.ok("memlock", "no limit on locked memory");
        }
        String detail = "Only " + limit / 1024 + " KiB can be registered.";
        return limit >= AMPLE_LOCKED_BYTES
                ? Finding.ok("memlock", detail)
                : Finding.warning("memlock", detail, "Raise `ulimit -l`, or LimitMEMLOCK= in the systemd unit.");
    }

    private static Finding rawPackets() {
        return ThisProcess.has(CAP_NET_RAW)
                ? Finding.ok("CAP_NET_RAW", "held")
                : Finding.warning(
                        "CAP_NET_RAW",
                        "Without it there are no raw packet queue pairs and no hardware RSS.",
                        "If you need them, run as root, or set AmbientCapabilities=CAP_NET_RAW in the systemd unit.");
    }

    private static List<String> nodes() {
        return list("infiniband_verbs").stream()
                .filter(name -> name.startsWith("uverbs"))
                .toList();
    }

    /** libibverbs honours SYSFS_PATH too. */
    private static List<String> list(String kind) {
        try (Stream<Path> entries =
                Files.list(Path.of(System.getenv().getOrDefault("SYSFS_PATH", "/sys"), "class", kind))) {
            return entries.map(entry -> String.valueOf(entry.getFileName()))
                    .sorted()
                    .toList();
        } catch (IOException absent) {
            return List.of();
        }
    }
}
