package io.github.verbs4j.internal.provider.mlx5;

import io.github.verbs4j.bindings.Libc;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.Mlx5;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Errno;

/** Turns the device's timestamps into the time of day, by the rate and the origin that the kernel keeps up to date. */
final class WallClock {
    // struct mlx5dv_clock_info.
    private static final long NANOS = 0;
    private static final long CYCLES = 8;
    private static final long FRACTION = 16;
    private static final long MULTIPLIER = 24;
    private static final long SHIFT = 28;
    private static final long MASK = 32;
    private static final long SIZE = 40;

    private final long context;
    private final long info;

    /** {@code lifetime} is the completion queue's, which is being created. */
    WallClock(Lifetime lifetime, Card card) {
        context = card.context();
        info = lifetime.own(() -> Libc.allocate(SIZE), "free", Libc::free);
        int result;
        // The kernel is busy with the figures only for a few stores.
        do {
            result = -Mlx5.getClockInfo(context, info);
        } while (Errno.EBUSY.is(result));
        Errors.check(result, "mlx5dv_get_clock_info", card.device());
    }

    /** It fails only while the kernel is updating the figures, and then the former ones still serve. */
    void refresh() {
        Mlx5.getClockInfo(context, info);
    }

    /** The counter wraps, so a timestamp is taken to lie within half a turn of the origin, on either side. */
    long nanosAt(long timestamp) {
        long mask = Memory.getLong(info, MASK);
        long origin = Memory.getLong(info, CYCLES);
        long multiplier = Integer.toUnsignedLong(Memory.getInt(info, MULTIPLIER));
        long fraction = Memory.getLong(info, FRACTION);
        int shift = Memory.getInt(info, SHIFT);
        long later = (timestamp - origin) & mask;
        long nanos = Memory.getLong(info, NANOS);
        return later <= mask >>> 1
                ? nanos + ((later * multiplier + fraction) >>> shift)
                : nanos - ((((origin - timestamp) & mask) * multiplier - fraction) >>> shift);
    }
}
