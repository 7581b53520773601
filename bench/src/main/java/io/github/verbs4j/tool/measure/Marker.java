package io.github.verbs4j.tool.measure;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** A write raises no completion at its target, so in write_lat its last byte counts it, and the target watches that. */
final class Marker {
    private static final VarHandle BYTE = JAVA_BYTE.varHandle();

    private final MemorySegment memory;
    private final @Nullable Payloads payloads;
    private final long source;
    private final long sink;
    private final int last;
    private long arrivals;

    Marker(BenchmarkEnd end, int size) {
        memory = end.buffers.memory;
        payloads = end.payloads;
        source = end.buffers.source(0);
        sink = end.buffers.sink(0);
        last = size - 1;
    }

    void stamp(long message) {
        if (payloads != null) {
            payloads.put(source, last, message);
        }
        memory.set(JAVA_BYTE, source + last, (byte) (message + 1));
    }

    void look() {
        if ((byte) BYTE.getAcquire(memory, sink + last) == (byte) (arrivals + 1)) {
            if (payloads != null) {
                payloads.check(sink, last, arrivals);
            }
            arrivals++;
        }
    }

    long arrivals() {
        return arrivals;
    }
}
