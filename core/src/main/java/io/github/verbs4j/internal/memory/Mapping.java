package io.github.verbs4j.internal.memory;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.MappingLimit;
import io.github.verbs4j.internal.MappingLimit.Use;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Pages;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Sizes;
import io.github.verbs4j.internal.support.Undo;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Memory of the host. Each factory notes in {@code release} how to give it back. */
public record Mapping(long address, long size, boolean readOnly) implements Backing {
    private static final Pattern BEFORE_LINUX_6_5 = Pattern.compile("[1-5]\\.|6\\.[0-4]\\b");
    private static final Set<String> MEMORY_FILE_SYSTEMS = Set.of("tmpfs", "hugetlbfs", "ramfs", "devtmpfs", "rootfs");

    /** Fresh pages: zeroed, aligned, shared with nothing, and inaccessible once released. */
    public static Mapping anonymous(long size, Undo release) {
        long address = map(Use.MEMORY, () -> Libc.mapAnonymous(requirePositive(size), 0), size, release);
        if (address < 0) {
            throw Errors.failure(
                    address,
                    "mmap",
                    "this host",
                    MappingLimit.blame().orElse("there is no room for " + Sizes.format(size) + "."));
        }
        return new Mapping(address, size, false);
    }

    public static Mapping hugePages(long size, Undo release) {
        long page = hugePageSize();
        long pages = Math.ceilDiv(requirePositive(size), page);
        long address = map(Use.MEMORY, () -> Libc.mapAnonymous(size, Libc.MAP_HUGETLB), pages * page, release);
        if (address < 0) {
            throw Errors.failure(
                    address,
                    "mmap",
                    "this host",
                    Sizes.format(size) + " needs " + pages + " free huge pages of " + Sizes.format(page)
                            + ". Reserve them with `sysctl vm.nr_hugepages`.");
        }
        return new Mapping(address, size, false);
    }

    /** Maps {@code size} bytes from {@code offset}, or with no size the rest of the file. It never grows the file. */
    public static Mapping file(Path file, long offset, OptionalLong size, boolean writable, Undo release) {
        long length = lengthWithin(file, offset, size);
        Set<StandardOpenOption> options =
                writable ? Set.of(StandardOpenOption.READ, StandardOpenOption.WRITE) : Set.of(StandardOpenOption.READ);
        MappingLimit.requireRoom(Use.FILE, "mmap", file);
        try (FileChannel channel = FileChannel.open(file, options)) {
            Arena arena = release.acquire(Arena::ofShared, Mapping::closeOnce);
            MemorySegment mapped = channel.map(
                    writable ? FileChannel.MapMode.READ_WRITE : FileChannel.MapMode.READ_ONLY, offset, length, arena);
            MappingLimit.note(mapped.address(), release);
            return new Mapping(mapped.address(), length, !writable);
        } catch (IOException e) {
            throw cannotMap(file, e);
        }
    }

    /** As {@link #file}, read-only and mapped so that the kernel may copy its pages. */
    public static Mapping privateFile(Path file, long offset, OptionalLong size, Undo release) {
        long length = lengthWithin(file, offset, size);
        long lead = offset % Pages.size();
        String path = file.toAbsolutePath().toString();
        long address = Errors.check(
                map(Use.FILE, () -> Libc.mapPrivately(path, offset - lead, lead + length), lead + length, release),
                "mmap",
                file);
        return new Mapping(address + lead, length, true);
    }

    /**
     * Once a pinned page has been written back, a device's writes do not make it dirty again, so {@code fsync} skips
     * it. Linux refuses to pin such a file itself since 6.5.
     */
    public static boolean wouldLoseWritesIfPinned(Path file) {
        try {
            return BEFORE_LINUX_6_5
                            .matcher(System.getProperty("os.version", ""))
                            .lookingAt()
                    && !MEMORY_FILE_SYSTEMS.contains(Files.getFileStore(file).type());
        } catch (IOException unknown) {
            // The file is on no mount, like a memfd, or it is missing, which mapping it will report.
            return false;
        }
    }

    private static long lengthWithin(Path file, long offset, OptionalLong size) {
        BasicFileAttributes found;
        try {
            found = Files.readAttributes(file, BasicFileAttributes.class);
        } catch (IOException e) {
            throw cannotMap(file, e);
        }
        if (!found.isRegularFile()) {
            throw new IllegalArgumentException(file + " is not a regular file");
        }
        long length = size.orElse(found.size() - offset);
        if (length == 0 || Ranges.isOutside(offset, length, found.size())) {
            throw new IllegalArgumentException("Cannot map " + length + " bytes from offset " + offset + " of " + file
                    + ", which has " + found.size());
        }
        return length;
    }

    private static UncheckedIOException cannotMap(Path file, IOException cause) {
        return new UncheckedIOException("Cannot map " + file + ": " + cause, cause);
    }

    /** A caller's memory, kept reachable so that at least the collector does not free it. */
    public static Mapping borrowed(MemorySegment memory, Undo release) {
        if (!memory.isNative()) {
            throw new IllegalArgumentException(
                    "Heap memory moves, so it cannot be registered. Use a native segment or a direct buffer.");
        }
        if (!memory.scope().isAlive()) {
            throw new IllegalArgumentException("The segment's arena is closed");
        }
        release.add(() -> Reference.reachabilityFence(memory));
        return new Mapping(memory.address(), requirePositive(memory.byteSize()), memory.isReadOnly());
    }

    @Override
    public boolean isInHostMemory() {
        return true;
    }

    @Override
    public String verb() {
        return "ibv_reg_mr";
    }

    @Override
    public long register(long domain, int access) {
        return Ibv.regMr(domain, address, size, access);
    }

    private static long map(Use use, LongSupplier mmap, long size, Undo release) {
        MappingLimit.requireRoom(use, "mmap", "this host");
        long address = Lifetime.own(release, mmap, "munmap", mapped -> Libc.unmap(mapped, size), "this host");
        if (address >= 0) {
            MappingLimit.note(address, release);
        }
        return address;
    }

    private static void closeOnce(Arena arena) {
        if (arena.scope().isAlive()) {
            arena.close();
        }
    }

    private static long requirePositive(long size) {
        if (size <= 0) {
            throw new IllegalArgumentException("A memory region needs at least 1 byte, not " + size);
        }
        return size;
    }

    private static long hugePageSize() {
        try {
            Matcher line =
                    Pattern.compile("Hugepagesize:\\s+(\\d+) kB").matcher(Files.readString(Path.of("/proc/meminfo")));
            if (!line.find()) {
                throw Errors.lacks("This kernel", "huge pages", "mmap");
            }
            return Long.parseLong(line.group(1)) << 10;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
