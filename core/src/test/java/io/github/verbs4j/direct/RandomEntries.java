package io.github.verbs4j.direct;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.github.verbs4j.QueuePair;
import io.github.verbs4j.RequestQueue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Rewrites completion entries that the model has made, in every field that a card is free to choose. */
final class RandomEntries {
    // Places in struct mlx5_cqe64 and struct mlx5_err_cqe.
    private static final int USER_INDEX = 32;
    private static final int IMMEDIATE = 36;
    private static final int BYTE_COUNT = 44;
    private static final int TIMESTAMP = 48;
    private static final int VENDOR_SYNDROME = 54;
    private static final int SYNDROME = 55;
    private static final int REQUEST_OPCODE = 56;
    private static final int COUNTER = 60;
    private static final int OPCODE_AND_OWNER = 63;

    // An entry's opcodes, of which 1 to 4 are the kinds of receive.
    private static final int REQUEST = 0;
    private static final int REQUEST_ERROR = 13;
    private static final int RECEIVE_ERROR = 14;

    // A request's opcodes.
    private static final int READ = 0x10;
    private static final int COMPARE_AND_SWAP = 0x11;
    private static final int FETCH_AND_ADD = 0x12;

    private static final int SEGMENT = 16;
    private static final int SOLICITED = 2;
    private static final int HOLDS_DATA = 4;
    private static final int HAS_DATA_BEFORE = 8;
    private static final int ENTRY_BYTES = 64;

    // The syndrome and the vendor's code of a page fault. A shared receive that meets one is posted again.
    private static final int ABORTED = 0x22;
    private static final int PAGE_FAULT = 0x93;

    private final Random random;
    private final QueueKind kind;
    private final Ring sends;
    private final Ring receives;
    private int mostData;
    private byte[] noise;

    RandomEntries(long seed, QueueKind kind, RequestQueue queue) {
        random = new Random(seed);
        this.kind = kind;
        sends = queue instanceof QueuePair pair ? Ring.ofSends(pair) : null;
        receives = Ring.ofReceives(queue);
    }

    static ByteBuffer entryOf(ByteBuffer slot) {
        return slot.slice(slot.capacity() - ENTRY_BYTES, ENTRY_BYTES);
    }

    /** A shared queue's receives complete in any order. Each entry keeps the owner bit of its place. */
    void shuffle(List<ByteBuffer> entries) {
        List<byte[]> contents = new ArrayList<>();
        for (ByteBuffer entry : entries) {
            contents.add(new byte[OPCODE_AND_OWNER]);
            entry.get(0, contents.getLast());
        }
        Collections.shuffle(contents, random);
        entries.forEach(entry -> entry.put(0, contents.removeLast()));
    }

    /** A slot is an entry of 64 bytes, or 64 bytes for data and then an entry. */
    void rewrite(List<ByteBuffer> slots) {
        for (int i = 0; i < slots.size(); i++) {
            // If ibv_start_poll finds only page faults, libmlx5 leaves its doorbell record behind, which is compared.
            rewrite(slots.get(i), i < slots.size() - 1);
        }
    }

    private void rewrite(ByteBuffer slot, boolean mayFault) {
        ByteBuffer entry = entryOf(slot);
        mostData = slot.capacity() / 2;
        boolean isRequest = (entry.get(OPCODE_AND_OWNER) & 0xff) >> 4 == REQUEST;
        // Most entries are like the one before but for one byte, since the direct path reads a run of like ones as one.
        if (noise == null || random.nextInt(4) == 0) {
            noise = new byte[slot.capacity() - ENTRY_BYTES + USER_INDEX];
            random.nextBytes(noise);
        }
        noise[noise.length - 1 - random.nextInt(USER_INDEX)] = (byte) random.nextInt();
        slot.put(0, noise);
        entry.putInt(IMMEDIATE, random.nextInt()).putLong(TIMESTAMP, random.nextLong());
        entry.putInt(BYTE_COUNT, random.nextInt() >>> random.nextInt(1, Integer.SIZE));
        int opcodeAndFormat;
        if (random.nextInt(5) == 0) {
            int anySyndrome = random.nextInt(random.nextInt(9) == 0 ? 256 : ABORTED + 1);
            entry.put(SYNDROME, (byte) (random.nextInt(4) == 0 ? ABORTED : anySyndrome));
            entry.put(VENDOR_SYNDROME, (byte)
                    (PAGE_FAULT + (mayFault && random.nextBoolean() ? 0 : random.nextInt(1, 256))));
            opcodeAndFormat = (isRequest ? REQUEST_ERROR : RECEIVE_ERROR) << 4;
        } else if (isRequest && slot.capacity() > ENTRY_BYTES) {
            // Before rdma-core's commit 45184d2c8, libmlx5 takes a request's data from the wrong part of a large slot.
            opcodeAndFormat = 0;
        } else if (isRequest) {
            opcodeAndFormat = switch (entry.get(REQUEST_OPCODE)) {
                case READ -> mayHoldData(entry, roomOfRead(entry.getChar(COUNTER)));
                case COMPARE_AND_SWAP, FETCH_AND_ADD -> {
                    entry.putInt(BYTE_COUNT, Long.BYTES);
                    yield random.nextInt(2) * HOLDS_DATA;
                }
                default -> 0;
            };
        } else if (kind.receivesFrames()) {
            // The flow tag is where a queue pair's number would be.
            entry.putInt(REQUEST_OPCODE, random.nextInt(1 << 24));
            opcodeAndFormat = 2 << 4;
        } else {
            int opcode = random.nextInt(1, 5);
            int room = opcode > 1 && kind != QueueKind.UD ? roomOfReceive(entry.getChar(COUNTER)) : 0;
            opcodeAndFormat = opcode << 4 | random.nextInt(2) * SOLICITED | mayHoldData(entry, room);
        }
        entry.put(OPCODE_AND_OWNER, (byte) (opcodeAndFormat | entry.get(OPCODE_AND_OWNER) & 1));
    }

    /** A small message may come in the entry's first half, or in its slot's. */
    private int mayHoldData(ByteBuffer entry, int room) {
        if (room == 0 || random.nextBoolean()) {
            return 0;
        }
        int length = 1 + random.nextInt(Math.min(room, mostData));
        entry.putInt(BYTE_COUNT, length);
        return length <= ENTRY_BYTES / 2 ? HOLDS_DATA : HAS_DATA_BEFORE;
    }

    /** A read's ranges follow its control and address segments, and may go on at the ring's start. */
    private int roomOfRead(int position) {
        int room = 0;
        for (int at = 2 * SEGMENT; at < sends.entry(position).get(JAVA_BYTE, 7) * SEGMENT; at += SEGMENT) {
            room += sends.entry(position + at / sends.stride()).get(Ring.BIG_INT, at % sends.stride());
        }
        return room;
    }

    /** A receive's ranges end with its entry, or at one of no length. */
    private int roomOfReceive(int position) {
        ByteBuffer request = receives.entry(position).asByteBuffer();
        int room = 0;
        for (int at = kind == QueueKind.SHARED_RECEIVES ? SEGMENT : 0;
                at < request.capacity() && request.getInt(at) > 0;
                at += SEGMENT) {
            room += request.getInt(at);
        }
        return room;
    }
}
