package io.github.verbs4j.tool.measure;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.github.verbs4j.tool.cli.Failure;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Random;

/**
 * What {@code --verify} sends and expects. Message n is a fixed pattern read from offset n mod {@link #VARIANTS}, so
 * neighbours differ in nearly every byte and the sender never has to write one. Its first byte names that offset.
 */
final class Payloads {
    static final int VARIANTS = 128;

    /** A prime, so that a packet in the wrong place does not match. */
    private static final int PERIOD = 65_521;

    private final MemorySegment pattern;
    private final MemorySegment memory;
    private long checked;

    Payloads(MemorySegment memory, int largest) {
        this.memory = memory;
        byte[] period = new byte[PERIOD];
        new Random(PERIOD).nextBytes(period);
        for (int variant = 0; variant < VARIANTS; variant++) {
            period[variant] = (byte) (variant + 1);
        }
        pattern = Arena.ofAuto().allocate((long) largest + VARIANTS);
        for (long at = 0; at < pattern.byteSize(); at += PERIOD) {
            MemorySegment.copy(period, 0, pattern, JAVA_BYTE, at, (int) Math.min(PERIOD, pattern.byteSize() - at));
        }
    }

    /** Makes a source hold every variant. */
    void fill(long offset) {
        MemorySegment.copy(pattern, 0, memory, offset, pattern.byteSize());
    }

    void put(long offset, int size, long message) {
        MemorySegment.copy(pattern, message % VARIANTS, memory, offset, size);
    }

    /** Which variant a payload claims to be, for where messages may be lost or overtake each other. */
    int variantAt(long offset) {
        return (memory.get(JAVA_BYTE, offset) - 1) & (VARIANTS - 1);
    }

    void check(long offset, int size, long message) {
        long from = message % VARIANTS;
        long wrong = MemorySegment.mismatch(memory, offset, offset + size, pattern, from, from + size);
        if (wrong >= 0) {
            throw corrupt("byte " + wrong + " of a " + size + "-byte message is not what was sent");
        }
        // So that this payload cannot pass for a later one that never landed.
        memory.set(JAVA_BYTE, offset, (byte) 0);
        checked++;
    }

    /** Either atomic takes its word from n to n + 1. */
    void checkFetched(long offset, long message) {
        long fetched = memory.get(JAVA_LONG, offset);
        if (fetched != message) {
            throw corrupt("atomic " + message + " fetched " + fetched);
        }
        checked++;
    }

    long checked() {
        return checked;
    }

    private static Failure corrupt(String detail) {
        return new Failure("Verification failed: " + detail + ". Suspect the adapter, its driver or the memory.");
    }
}
