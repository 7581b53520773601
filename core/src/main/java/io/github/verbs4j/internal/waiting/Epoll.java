package io.github.verbs4j.internal.waiting;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.ReadyFlag;
import java.lang.foreign.MemorySegment;

/**
 * An epoll instance, with a flag in it that ends a sleep. It can be opened again after closing. Its owner locks around
 * all but {@link #await} and its results, which are for one thread at a time while it is open.
 */
public final class Epoll {
    /** The token of the {@link #flag}. */
    private static final long FLAG = -1;

    private static final int MOST_EVENTS = 64;

    public final ReadyFlag flag = new ReadyFlag();

    private int descriptor = -1;
    private long buffer;
    private MemorySegment events = MemorySegment.NULL;

    /** Returns its descriptor. After a failure, call it again or close it. */
    public int open(Object owner) {
        if (descriptor < 0) {
            descriptor = Libc.epollCreate();
        }
        Errors.check(descriptor, "epoll_create1", owner);
        if (buffer == 0) {
            buffer = Libc.allocate(MOST_EVENTS * Libc.EPOLL_EVENT_SIZE);
        }
        events = Memory.at(buffer, MOST_EVENTS * Libc.EPOLL_EVENT_SIZE);
        add((int) Errors.check(flag.open(), "eventfd", owner), Libc.EPOLLIN, FLAG, owner);
        return descriptor;
    }

    /** It can be repeated. */
    public void add(int member, int interest, long token, Object owner) {
        int result = Libc.epollControl(descriptor, Libc.EPOLL_CTL_ADD, member, interest, token);
        if (!Errno.EEXIST.is(result)) {
            Errors.check(result, "epoll_ctl", owner);
        }
    }

    void remove(int member) {
        if (descriptor >= 0) {
            Libc.epollControl(descriptor, Libc.EPOLL_CTL_DEL, member, 0, 0);
        }
    }

    /** Returns how many members are ready; 0 or less after {@code millis}, or a signal. -1 waits for ever. */
    int await(int millis) {
        return Libc.epollWait(descriptor, events, millis);
    }

    /** Of a member that the last {@link #await} found. */
    long token(int index) {
        return events.get(JAVA_LONG_UNALIGNED, index * Libc.EPOLL_EVENT_SIZE + Libc.EPOLL_DATA_OFFSET);
    }

    /** Likewise. */
    boolean hasFailed(int index) {
        return (events.get(JAVA_INT_UNALIGNED, index * Libc.EPOLL_EVENT_SIZE) & Libc.EPOLLERR) != 0;
    }

    /** It can be repeated. */
    public void close() {
        flag.close();
        if (descriptor >= 0) {
            Libc.close(descriptor);
            descriptor = -1;
        }
        if (buffer != 0) {
            Libc.free(buffer);
            buffer = 0;
        }
    }
}
