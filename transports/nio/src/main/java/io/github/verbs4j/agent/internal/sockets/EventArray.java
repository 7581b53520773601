package io.github.verbs4j.agent.internal.sockets;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.MemorySegment;

/** The array of {@code struct epoll_event} that a selector of the JDK's has at some address. */
final class EventArray {
    private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private EventArray() {}

    static int descriptor(long address, int index) {
        return MEMORY.get(JAVA_INT, at(address, index) + Jdk.EVENT_DESCRIPTOR);
    }

    static void set(long address, int index, int descriptor, int events) {
        MEMORY.set(JAVA_INT, at(address, index) + Jdk.EVENT_DESCRIPTOR, descriptor);
        MEMORY.set(JAVA_INT, at(address, index) + Jdk.EVENT_BITS, events);
    }

    static void copy(long address, int from, int to) {
        set(address, to, descriptor(address, from), MEMORY.get(JAVA_INT, at(address, from) + Jdk.EVENT_BITS));
    }

    private static long at(long address, int index) {
        return address + (long) index * Jdk.EVENT_SIZE;
    }
}
