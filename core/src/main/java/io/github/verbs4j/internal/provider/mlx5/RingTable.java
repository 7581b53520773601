package io.github.verbs4j.internal.provider.mlx5;

import org.jspecify.annotations.Nullable;

/**
 * The rings of one completion queue by their keys. User indices are small and dense, so a key's low bits find its ring
 * at once. A change makes no call once it has begun, so a stack overflow cannot leave it half done.
 */
final class RingTable {
    private @Nullable Ring[] buckets = new Ring[2];
    private int size;

    /** The ring that was last asked for twice in a row. Storing a reference is too dear to do for every poll. */
    private @Nullable Ring recent;

    private long lastKey;

    /** As {@link #get}. The processor can guess that the answer is as before, and need not wait for the key's loads. */
    @Nullable
    Ring getUsual(long key) {
        Ring ring = recent;
        if (ring != null && ring.key == key) {
            return ring;
        }
        ring = get(key);
        if (key == lastKey) {
            recent = ring;
        }
        lastKey = key;
        return ring;
    }

    @Nullable
    Ring get(long key) {
        Ring ring = buckets[(int) key & (buckets.length - 1)];
        while (ring != null && ring.key != key) {
            ring = ring.nextInBucket;
        }
        return ring;
    }

    /** Takes the place of any destroyed queue that had the same key. */
    void add(Ring ring) {
        Ring former = get(ring.key);
        if (former != null) {
            remove(former);
        }
        if (size == buckets.length) {
            grow();
        }
        int bucket = (int) ring.key & (buckets.length - 1);
        ring.nextInBucket = buckets[bucket];
        buckets[bucket] = ring;
        size++;
    }

    @SuppressWarnings("ReferenceEquality")
    void remove(Ring ring) {
        int bucket = (int) ring.key & (buckets.length - 1);
        Ring previous = null;
        for (Ring found = buckets[bucket]; found != null; previous = found, found = found.nextInBucket) {
            if (found == ring) {
                if (previous == null) {
                    buckets[bucket] = ring.nextInBucket;
                } else {
                    previous.nextInBucket = ring.nextInBucket;
                }
                size--;
                recent = null;
                return;
            }
        }
    }

    private void grow() {
        @Nullable Ring[] more = new Ring[2 * buckets.length];
        for (Ring first : buckets) {
            for (Ring ring = first, next; ring != null; ring = next) {
                int bucket = (int) ring.key & (more.length - 1);
                next = ring.nextInBucket;
                ring.nextInBucket = more[bucket];
                more[bucket] = ring;
            }
        }
        buckets = more;
    }
}
