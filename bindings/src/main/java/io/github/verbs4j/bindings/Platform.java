package io.github.verbs4j.bindings;

import io.github.verbs4j.bindings.generated.pthread_mutex_t;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.StructLayout;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The processors that verbs4j runs on, under Linux, and everything that differs between them.
 *
 * <p>The generated layouts are those of x86-64. They hold on aarch64 too, except that a {@code pthread_mutex_t} is
 * larger there. A field that follows one, as in {@code ibv_context}, {@code ibv_wq} and {@code ibv_cq_ex}, must be
 * found with {@link #offset}.
 */
public enum Platform {
    X86_64("amd64", 40, 4, 324),
    AARCH64("aarch64", 48, 8, 283);

    private static final @Nullable Platform CURRENT =
            named(System.getProperty("os.name"), System.getProperty("os.arch")).orElse(null);

    private final String architecture;
    private final long mutexSize;
    private final long epollDataOffset;

    /** The number of that system call, for which glibc has no function. */
    final int membarrier;

    Platform(String architecture, long mutexSize, long epollDataOffset, int membarrier) {
        this.architecture = architecture;
        this.mutexSize = mutexSize;
        this.epollDataOffset = epollDataOffset;
        this.membarrier = membarrier;
    }

    /** The platform that has these values of {@code os.name} and {@code os.arch}. */
    static Optional<Platform> named(String system, String architecture) {
        for (Platform platform : values()) {
            if (system.equals("Linux") && platform.architecture.equals(architecture)) {
                return Optional.of(platform);
            }
        }
        return Optional.empty();
    }

    /** Why verbs4j cannot run here, if this is none of the platforms. */
    public static Optional<String> whyUnsupported() {
        return CURRENT != null
                ? Optional.empty()
                : Optional.of("verbs4j runs only on Linux on x86-64 or aarch64, and this is "
                        + System.getProperty("os.name") + " on " + System.getProperty("os.arch") + ".");
    }

    public static Platform current() {
        if (CURRENT == null) {
            throw new UnsupportedOperationException(whyUnsupported().orElseThrow());
        }
        return CURRENT;
    }

    /** The size of a page on this host. On aarch64 the kernel's build decides it: 4, 16 or 64 KiB. */
    public static int pageSize() {
        return NativeCall.intResult(Linker.nativeLinker().defaultLookup().findOrThrow("getpagesize"));
    }

    /** Where the field is that the generated layout of {@code struct} has at {@code generatedOffset}. */
    public long offset(GroupLayout struct, long generatedOffset) {
        return generatedOffset + (mutexSize - X86_64.mutexSize) * mutexesBefore(struct, generatedOffset);
    }

    /** The size of the struct that has this generated layout. */
    public long size(GroupLayout struct) {
        return offset(struct, struct.byteSize());
    }

    /** Where {@code struct epoll_event} has its data. Only x86-64 packs that struct. */
    public long epollDataOffset() {
        return epollDataOffset;
    }

    public long epollEventSize() {
        return epollDataOffset + Long.BYTES;
    }

    private static int mutexesBefore(MemoryLayout layout, long offset) {
        if (!(layout instanceof StructLayout struct)) {
            boolean isMutex =
                    layout.withoutName().equals(pthread_mutex_t.layout().withoutName());
            return isMutex && layout.byteSize() <= offset ? 1 : 0;
        }
        int mutexes = 0;
        long start = 0;
        for (MemoryLayout member : struct.memberLayouts()) {
            mutexes += mutexesBefore(member, offset - start);
            start += member.byteSize();
        }
        return mutexes;
    }
}
