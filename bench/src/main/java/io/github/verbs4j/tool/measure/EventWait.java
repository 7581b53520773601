package io.github.verbs4j.tool.measure;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.github.verbs4j.Worker;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.time.Duration;

/**
 * Sleeps on a worker's descriptor, for {@code -e}. {@link Worker#await} would first poll for longer than an adapter
 * takes to answer, and the test would then measure no interrupt and no wake-up.
 */
final class EventWait {
    private static final short POLLIN = 1;
    private static final MethodHandle POLL = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("poll"),
                    FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT));

    private final Worker worker;

    /** A {@code struct pollfd}. */
    private final MemorySegment watched = Arena.ofAuto().allocate(JAVA_INT, 2);

    EventWait(Worker worker) {
        this.worker = worker;
        watched.set(JAVA_INT, 0, worker.descriptor());
        watched.set(JAVA_SHORT, Integer.BYTES, POLLIN);
    }

    /** Returns when there may be a completion, after {@code timeout}, or when a signal cuts the sleep short. */
    void sleep(Duration timeout) {
        if (!worker.arm()) {
            return;
        }
        try {
            int _ = (int) POLL.invokeExact(watched, 1L, (int) timeout.toMillis());
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }
}
