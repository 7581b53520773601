package io.github.verbs4j.internal;

import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_device;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads what the kernel tells about RDMA devices outside verbs. */
public final class Sysfs {
    private Sysfs() {}

    /** Where libibverbs looks. */
    public static Path root() {
        return Path.of(System.getenv().getOrDefault("SYSFS_PATH", "/sys"));
    }

    /** The folder of an {@code ibv_device}'s node, such as {@code uverbs0}, which stays when the device is renamed. */
    public static Path nodeOf(long device) {
        return Path.of(Memory.getString(device + ibv_device.dev_path$offset()));
    }

    /** The name that an {@code ibv_device} has now. libibverbs keeps the one that it first saw. */
    public static String nameOf(long device) {
        return read(nodeOf(device).resolve("ibdev"))
                .orElseGet(() -> Memory.getString(device + ibv_device.name$offset()));
    }

    /** A file's one line; nothing if the kernel has none to give. */
    public static Optional<String> read(Path file) {
        try {
            return Optional.of(Files.readString(file).strip());
        } catch (IOException absent) {
            return Optional.empty();
        }
    }

    /** The names in a folder, sorted; none if it is missing. */
    public static List<String> list(Path folder) {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.map(entry -> entry.getFileName().toString()).sorted().toList();
        } catch (IOException absent) {
            return List.of();
        }
    }
}
