package io.github.verbs4j.bindings;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;

/** The system calls behind registered memory and waiting. */
public final class Libc {
    public static final int PROT_READ = 1;
    public static final int PROT_WRITE = 2;
    public static final int MAP_PRIVATE = 2;
    public static final int MAP_ANONYMOUS = 0x20;
    public static final int MAP_HUGETLB = 0x40000;
    public static final int O_CREAT = 0x40;
    public static final int O_NONBLOCK = 0x800;
    public static final int O_CLOEXEC = 0x80000;
    public static final int F_SETFL = 4;
    public static final int EPOLLIN = 1;
    public static final int EPOLLERR = 8;
    public static final int EPOLLET = 1 << 31;
    public static final int EPOLL_CTL_ADD = 1;
    public static final int EPOLL_CTL_DEL = 2;
    public static final int RLIMIT_MEMLOCK = 8;
    public static final int EINVAL = 22;
    public static final int ENOSYS = 38;
    public static final int EOPNOTSUPP = 95;

    public static final long EPOLL_DATA_OFFSET = Platform.current().epollDataOffset();
    public static final long EPOLL_EVENT_SIZE = Platform.current().epollEventSize();

    private static final int OWNER_ONLY = 0600;
    private static final int MEMBARRIER_CMD_PRIVATE_EXPEDITED = 8;
    private static final int MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED = 16;

    private static final SymbolLookup LIBC = Linker.nativeLinker().defaultLookup();

    private static final MemorySegment FREE = symbol("free");
    private static final MemorySegment EVENTFD_READ = symbol("eventfd_read");
    private static final MemorySegment EVENTFD_WRITE = symbol("eventfd_write");
    private static final MemorySegment POLL = symbol("poll");
    private static final MemorySegment EPOLL_WAIT = symbol("epoll_wait");
    private static final MemorySegment SYSCALL = symbol("syscall");

    /** Where every thread's {@code eventfd_read} puts the count, which nobody reads. */
    private static final long DISCARDED = Arena.global().allocate(JAVA_LONG).address();

    private Libc() {}

    /** Zeroed memory, which does not count against the JVM's limit on direct memory. */
    public static long allocate(long size) {
        long address = FastPath.call(symbol("calloc"), 1, size, 0, 0);
        if (address == 0) {
            throw new OutOfMemoryError("calloc failed");
        }
        return address;
    }

    /** How many bytes may be read at an address that {@code malloc} gave. */
    public static long allocatedSize(long address) {
        return NativeCall.unchecked(symbol("malloc_usable_size"), address);
    }

    /** Returns 0, as the functions that destroy do when they succeed. */
    public static int free(long address) {
        FastPath.call(FREE, address, 0, 0, 0);
        return 0;
    }

    public static long mapAnonymous(long size, int flags) {
        return NativeCall.longResult(
                symbol("mmap"), 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    }

    /** A private, read-only mapping of a file, from an offset that is a multiple of the page size. */
    public static long mapPrivately(String file, long offset, long size) {
        try (Arena arena = Arena.ofConfined()) {
            int descriptor = NativeCall.intResult(
                    symbol("open"), arena.allocateFrom(file).address(), O_CLOEXEC);
            if (descriptor < 0) {
                return descriptor;
            }
            long address = NativeCall.longResult(symbol("mmap"), 0, size, PROT_READ, MAP_PRIVATE, descriptor, offset);
            close(descriptor);
            return address;
        }
    }

    /** Opens a file to read, without waiting if it is a pipe. If there is none, makes one that only this user can. */
    public static int openOrCreate(String file) {
        try (Arena arena = Arena.ofConfined()) {
            return NativeCall.intResult(
                    symbol("open"), arena.allocateFrom(file).address(), O_CREAT | O_NONBLOCK | O_CLOEXEC, OWNER_ONLY);
        }
    }

    public static int unmap(long address, long size) {
        return NativeCall.intResult(symbol("munmap"), address, size);
    }

    public static int close(int descriptor) {
        return NativeCall.intResult(symbol("close"), descriptor);
    }

    public static int setNonBlocking(int descriptor) {
        return NativeCall.intResult(symbol("fcntl"), descriptor, F_SETFL, O_NONBLOCK);
    }

    /** Whether a read would find something, or fail. It does not wait. */
    public static boolean isReadable(int descriptor) {
        try (Arena arena = Arena.ofConfined()) {
            // A struct pollfd, whose POLLIN has the value of EPOLLIN.
            MemorySegment entry = arena.allocateFrom(ValueLayout.JAVA_INT, descriptor, EPOLLIN);
            return NativeCall.intResult(POLL, entry.address(), 1, 0) != 0;
        }
    }

    public static int eventfd() {
        return NativeCall.intResult(symbol("eventfd"), 0, O_NONBLOCK | O_CLOEXEC);
    }

    public static void eventfdWrite(int descriptor) {
        FastPath.call(EVENTFD_WRITE, descriptor, 1, 0, 0);
    }

    public static void eventfdRead(int descriptor) {
        FastPath.call(EVENTFD_READ, descriptor, DISCARDED, 0, 0);
    }

    public static int epollCreate() {
        return NativeCall.intResult(symbol("epoll_create1"), O_CLOEXEC);
    }

    public static int epollControl(int epoll, int operation, int descriptor, int events, long data) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment event = arena.allocate(EPOLL_EVENT_SIZE, Long.BYTES);
            event.set(JAVA_INT, 0, events);
            event.set(JAVA_LONG_UNALIGNED, EPOLL_DATA_OFFSET, data);
            return NativeCall.intResult(symbol("epoll_ctl"), epoll, operation, descriptor, event.address());
        }
    }

    /** Returns the number of events, or -1 if a signal came first. */
    public static int epollWait(int epoll, MemorySegment events, int timeoutMillis) {
        return (int)
                FastPath.call(EPOLL_WAIT, epoll, events.address(), events.byteSize() / EPOLL_EVENT_SIZE, timeoutMillis);
    }

    /** Returns 0 if {@link #membarrier} can be used from now on. */
    public static int registerForMembarrier() {
        return membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    }

    /** Runs a memory fence on each core that has a thread of this process. Returns 0 if it did. */
    public static int membarrier() {
        return membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    }

    private static int membarrier(int command) {
        return (int) FastPath.call(SYSCALL, Platform.current().membarrier, command, 0, 0);
    }

    /** Keeps the calling thread on one CPU. */
    public static int setAffinity(int cpu) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocate(JAVA_LONG, cpu / Long.SIZE + 1);
            mask.setAtIndex(JAVA_LONG, cpu / Long.SIZE, 1L << (cpu % Long.SIZE));
            return NativeCall.intResult(symbol("sched_setaffinity"), 0, mask.byteSize(), mask.address());
        }
    }

    /** The soft limit in bytes; -1 for none. */
    public static long lockedMemoryLimit() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limits = arena.allocate(JAVA_LONG, 2);
            return NativeCall.intResult(symbol("getrlimit"), RLIMIT_MEMLOCK, limits.address()) < 0
                    ? -1
                    : limits.get(JAVA_LONG, 0);
        }
    }

    public static String describe(int errno) {
        return Memory.getString(NativeCall.unchecked(symbol("strerror"), errno));
    }

    static void initMutexAndCondition(long mutex, long condition) {
        NativeCall.unchecked(symbol("pthread_mutex_init"), mutex, 0);
        NativeCall.unchecked(symbol("pthread_cond_init"), condition, 0);
    }

    private static MemorySegment symbol(String name) {
        return LIBC.findOrThrow(name);
    }
}
