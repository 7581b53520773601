package io.github.verbs4j.internal.support;

import io.github.verbs4j.bindings.Libc;

/** Keeps a platform thread on one CPU. */
public final class Affinity {
    /** The most CPUs that Linux can be built for. */
    public static final int MAX_CPUS = 8192;

    private Affinity() {}

    /** Pins the calling thread. */
    public static void pin(int cpu) {
        int result = Libc.setAffinity(Ranges.check("The number of a CPU", cpu, 0, MAX_CPUS - 1));
        if (result < 0) {
            throw new IllegalArgumentException("A thread cannot be pinned to CPU " + cpu + " (" + Errno.nameOf(-result)
                    + "): it is absent, offline, or outside this process's cpuset. See `lscpu`.");
        }
    }
}
