package io.github.verbs4j.overhead;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;

/** Keeps threads of other processes on one CPU. A virtual machine's CPUs may each have a different speed. */
final class Affinity {
    private static final int MASK_BYTES = 1024;
    private static final int[] ALLOWED = allowed();

    private Affinity() {}

    private static int[] allowed() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocate(MASK_BYTES);
            call("sched_getaffinity", 0, mask);
            return BitSet.valueOf(mask.toArray(JAVA_BYTE)).stream().limit(2).toArray();
        }
    }

    /** Consecutive values of {@code choice} alternate between the first two CPUs that this process may use. */
    static void pin(int thread, int choice) {
        BitSet cpus = new BitSet();
        cpus.set(ALLOWED[choice % ALLOWED.length]);
        try (Arena arena = Arena.ofConfined()) {
            call("sched_setaffinity", thread, arena.allocateFrom(JAVA_BYTE, cpus.toByteArray()));
        }
    }

    private static void call(String name, int thread, MemorySegment mask) {
        MemorySegment function = Linker.nativeLinker().defaultLookup().findOrThrow(name);
        if ((int) Card.call(function, thread, mask.byteSize(), mask.address()) != 0) {
            throw new IllegalStateException(name + " failed for thread " + thread);
        }
    }
}
