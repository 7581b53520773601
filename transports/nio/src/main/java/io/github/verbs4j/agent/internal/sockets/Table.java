package io.github.verbs4j.agent.internal.sockets;

import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Values by the number of a descriptor. Every read and write of a socket looks here, so looking takes no lock. */
final class Table<T> {
    private volatile AtomicReferenceArray<@Nullable T> values = new AtomicReferenceArray<>(256);

    @Nullable
    T get(int number) {
        AtomicReferenceArray<@Nullable T> now = values;
        return number >= 0 && number < now.length() ? now.get(number) : null;
    }

    T obtain(int number, IntFunction<T> maker) {
        T value = get(number);
        return value == null ? add(number, maker) : value;
    }

    private synchronized T add(int number, IntFunction<T> maker) {
        if (number >= values.length()) {
            AtomicReferenceArray<@Nullable T> larger = new AtomicReferenceArray<>(2 * number);
            for (int i = 0; i < values.length(); i++) {
                larger.set(i, values.get(i));
            }
            values = larger;
        }
        T value = values.get(number);
        if (value == null) {
            value = maker.apply(number);
            values.set(number, value);
        }
        return value;
    }

    /** Returns the value that it had. */
    synchronized @Nullable T remove(int number) {
        return get(number) == null ? null : values.getAndSet(number, null);
    }
}
