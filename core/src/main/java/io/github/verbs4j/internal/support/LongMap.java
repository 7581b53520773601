package io.github.verbs4j.internal.support;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A map from numbers that makes no garbage: only growing allocates. A change makes no call once it has begun, so a
 * stack overflow cannot leave it half done. It is for one thread at a time.
 */
public final class LongMap<V> {
    /** 2^64 over the golden ratio, which spreads addresses and serial numbers alike over the upper bits. */
    private static final long SPREAD = 0x9e3779b97f4a7c15L;

    private static final int SHIFT = 33;

    private long[] keys = new long[2];
    private @Nullable Object[] values = new Object[2];
    private int size;

    public int size() {
        return size;
    }

    public @Nullable V get(long key) {
        return valueAt(slotOf(key, keys, values));
    }

    public void put(long key, V value) {
        if (2 * (size + 1) > keys.length) {
            grow();
        }
        int slot = slotOf(key, keys, values);
        size += values[slot] == null ? 1 : 0;
        keys[slot] = key;
        values[slot] = value;
    }

    /** Later entries move back into the gap, so that a search can stop at the first empty slot. */
    public void remove(long key) {
        int mask = keys.length - 1;
        int gap = slotOf(key, keys, values);
        if (values[gap] == null) {
            return;
        }
        for (int slot = (gap + 1) & mask; values[slot] != null; slot = (slot + 1) & mask) {
            int home = (int) ((keys[slot] * SPREAD) >>> SHIFT);
            if (((slot - home) & mask) >= ((slot - gap) & mask)) {
                keys[gap] = keys[slot];
                values[gap] = values[slot];
                gap = slot;
            }
        }
        values[gap] = null;
        size--;
    }

    /** With {@link #valueAt}, the way to visit every value without an iterator. */
    public int slotCount() {
        return keys.length;
    }

    @SuppressWarnings("unchecked")
    public @Nullable V valueAt(int slot) {
        return (V) values[slot];
    }

    public List<V> values() {
        List<V> all = new ArrayList<>(size);
        for (int slot = 0; slot < slotCount(); slot++) {
            V value = valueAt(slot);
            if (value != null) {
                all.add(value);
            }
        }
        return all;
    }

    private static int slotOf(long key, long[] keys, @Nullable Object[] values) {
        int slot = (int) ((key * SPREAD) >>> SHIFT) & (keys.length - 1);
        while (values[slot] != null && keys[slot] != key) {
            slot = (slot + 1) & (keys.length - 1);
        }
        return slot;
    }

    private void grow() {
        long[] moreKeys = new long[2 * keys.length];
        @Nullable Object[] moreValues = new Object[moreKeys.length];
        for (int old = 0; old < keys.length; old++) {
            if (values[old] != null) {
                int slot = slotOf(keys[old], moreKeys, moreValues);
                moreKeys[slot] = keys[old];
                moreValues[slot] = values[old];
            }
        }
        keys = moreKeys;
        values = moreValues;
    }
}
