package io.github.verbs4j.internal;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.NativeLibrary;
import io.github.verbs4j.bindings.Platform;
import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Works out why RDMA is not available, as a sentence with the cause and the fix. */
public final class Diagnosis {
    /** More than opening a device or loading its provider has open at once. */
    private static final int DESCRIPTORS_TO_OPEN = 8;

    private Diagnosis() {}

    /**
     * After {@code verb} has failed or found nothing: throws if the process is out of descriptors. rdma-core takes a
     * file that it cannot open for a driver or a device that is missing.
     */
    public static void blameDescriptors(String verb, Object subject) {
        try (Undo probes = new Undo()) {
            for (int i = 0; i < DESCRIPTORS_TO_OPEN; i++) {
                int result = probes.acquire(Libc::eventfd, Libc::close);
                if (Errno.EMFILE.is(result) || Errno.ENFILE.is(result)) {
                    throw Errors.failure(result, verb, subject);
                }
            }
        }
    }

    /** Loads a library, or says why it cannot be used. */
    public static void require(NativeLibrary library) {
        Optional<String> reason = load(library);
        if (reason.isPresent()) {
            throw new VerbsException("dlopen", Errno.ENOENT.value(), reason.get());
        }
    }

    private static Optional<String> load(NativeLibrary library) {
        String packages = library == NativeLibrary.IBVERBS
                ? "libibverbs1 and ibverbs-providers (Debian, Ubuntu) or libibverbs (Fedora, RHEL)"
                : "librdmacm1 (Debian, Ubuntu) or librdmacm (Fedora, RHEL)";
        Optional<String> unsupported = Platform.whyUnsupported();
        if (unsupported.isPresent()) {
            return unsupported;
        }
        return switch (library.load()) {
            case LOADED -> Optional.empty();
            case MISSING -> {
                blameDescriptors("dlopen", library.soname());
                yield Optional.of(library.soname() + " could not be loaded. Install " + packages + ".");
            }
            case TOO_OLD -> Optional.of(library.soname() + " is too old. Install rdma-core 44 or later.");
            case NO_NATIVE_ACCESS ->
                Optional.of("Native access is denied. Start Java with --enable-native-access="
                        + Objects.requireNonNullElse(
                                NativeLibrary.class.getModule().getName(), "ALL-UNNAMED") + ".");
        };
    }

    /** Why a node of /dev/infiniband would not open, if it is for its permissions. rdma-core reports that as ENOENT. */
    public static Optional<String> forbiddenNode(String prefix) {
        Path folder = Path.of("/dev/infiniband");
        return Sysfs.list(folder).stream()
                .filter(name -> name.startsWith(prefix))
                .map(folder::resolve)
                .filter(node -> !Files.isReadable(node) || !Files.isWritable(node))
                .findFirst()
                .map(node -> "this user may not open " + node
                        + ". Make it readable and writable, as rdma-core's udev rules do.");
    }

    /** For when libibverbs lists no device. */
    public static String noDevice() {
        Path classes = Sysfs.root().resolve("class");
        List<String> devices = Sysfs.list(classes.resolve("infiniband"));
        if (devices.isEmpty()) {
            return "No RDMA device was found. Load the adapter's driver, or add soft-RoCE with "
                    + "`modprobe rdma_rxe && rdma link add rxe0 type rxe netdev eth0`.";
        }
        String known = "The kernel has " + String.join(", ", devices) + ", but ";
        List<String> nodes = Sysfs.list(classes.resolve("infiniband_verbs")).stream()
                .filter(name -> name.startsWith("uverbs"))
                .toList();
        if (nodes.isEmpty()) {
            return known + "offers no verbs to user space. Run `modprobe ib_uverbs`.";
        }
        if (nodes.stream().noneMatch(node -> Files.exists(Path.of("/dev/infiniband", node)))) {
            return known
                    + "/dev/infiniband has no device node. In a container, pass it in with `--device /dev/infiniband`.";
        }
        return known
                + "libibverbs has no provider for it. "
                + "Install ibverbs-providers (Debian, Ubuntu) or libibverbs (Fedora, RHEL).";
    }
}
