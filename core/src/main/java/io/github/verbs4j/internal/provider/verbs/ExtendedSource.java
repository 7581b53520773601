package io.github.verbs4j.internal.provider.verbs;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_IMM;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_WITH_INV;

import io.github.verbs4j.bindings.FastPath;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.Platform;
import io.github.verbs4j.bindings.generated.ibv_cq_ex;
import io.github.verbs4j.bindings.generated.ibv_poll_cq_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.path.Completions;
import io.github.verbs4j.internal.path.Opcode;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.path.RequestId;
import io.github.verbs4j.internal.path.Requests;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * Polls an {@code ibv_cq_ex} that has optional fields, and copies each completion out, so that no handler runs under
 * the provider's lock.
 *
 * <p>In rdma-core 44 this loop gets phantom completions from rxe. rxe has no optional field, so it never comes here.
 */
final class ExtendedSource extends VerbsSource {
    private static final long POLL_ATTRIBUTES =
            ibv_poll_cq_attr.allocate(Arena.global()).address();
    private static final long ID = offset(ibv_cq_ex.wr_id$offset());
    private static final long STATUS = offset(ibv_cq_ex.status$offset());

    private static final int EBUSY = Errno.EBUSY.value();

    /** No request has this id, since a receive is never unsignalled. */
    private static final long NO_ID = -1;

    private final MemorySegment start;
    private final MemorySegment next;
    private final MemorySegment end;
    private final MemorySegment vendorError;
    private final MemorySegment queuePair;
    private final MemorySegment opcode;
    private final MemorySegment byteCount;
    private final MemorySegment flags;
    private final MemorySegment immediate;
    private final MemorySegment sourceQueuePair;
    private final MemorySegment sourceLid;
    private final MemorySegment serviceLevel;
    private final MemorySegment pathBits;
    private final MemorySegment[] optionalReaders;
    private final int[] optionalWords;

    /** Whether the provider's lock is held, between {@code ibv_start_poll} and {@code ibv_end_poll}. */
    private boolean started;

    /** Whether the provider's current completion has yet to be copied. */
    private boolean uncopied;

    /**
     * Whether {@code ibv_start_poll} has just met the kernel updating the clock. Many versions of libmlx5 then fail
     * although they have taken a completion, and some keep their lock. The id shows whether one was taken.
     */
    private boolean clockWasBusy;

    /**
     * Throws if the provider left out a reader that it was asked for, which to call would crash.
     *
     * @param optionalWords the optional fields, by their places in {@link Completions}
     */
    ExtendedSource(long handle, Provider provider, int[] optionalWords, Object device) {
        super(handle, provider);
        this.optionalWords = optionalWords;
        start = function(device, ibv_cq_ex.start_poll$offset());
        next = function(device, ibv_cq_ex.next_poll$offset());
        end = function(device, ibv_cq_ex.end_poll$offset());
        vendorError = function(device, ibv_cq_ex.read_vendor_err$offset());
        queuePair = function(device, ibv_cq_ex.read_qp_num$offset());
        opcode = function(device, ibv_cq_ex.read_opcode$offset());
        byteCount = function(device, ibv_cq_ex.read_byte_len$offset());
        flags = function(device, ibv_cq_ex.read_wc_flags$offset());
        immediate = function(device, ibv_cq_ex.read_imm_data$offset());
        sourceQueuePair = function(device, ibv_cq_ex.read_src_qp$offset());
        sourceLid = function(device, ibv_cq_ex.read_slid$offset());
        serviceLevel = function(device, ibv_cq_ex.read_sl$offset());
        pathBits = function(device, ibv_cq_ex.read_dlid_path_bits$offset());
        optionalReaders = Arrays.stream(optionalWords)
                .mapToObj(word -> function(device, readerOf(word)))
                .toArray(MemorySegment[]::new);
    }

    private MemorySegment function(Object device, long slot) {
        MemorySegment function = InlineVerbs.function(handle + offset(slot));
        if (function.address() == 0) {
            throw Errors.lacks(device, "all of these completion fields", "ibv_create_cq_ex");
        }
        return function;
    }

    private static long offset(long generatedOffset) {
        return Platform.current().offset(ibv_cq_ex.layout(), generatedOffset);
    }

    private static long readerOf(int word) {
        return switch (word) {
            case Completions.TIMESTAMP -> ibv_cq_ex.read_completion_ts$offset();
            case Completions.WALL_CLOCK -> ibv_cq_ex.read_completion_wallclock_ns$offset();
            case Completions.VLAN -> ibv_cq_ex.read_cvlan$offset();
            default -> ibv_cq_ex.read_flow_tag$offset();
        };
    }

    @Override
    public int poll(Completions into, int limit) {
        if (!started && !clockWasBusy && limit > 0) {
            Memory.putLong(handle + ID, NO_ID);
            int result = FastPath.startPoll(start, handle, POLL_ATTRIBUTES);
            started = result == 0;
            uncopied = started;
            clockWasBusy = result == EBUSY;
            if (!started && !clockWasBusy) {
                return result == Errno.ENOENT.value() ? 0 : -Math.abs(result);
            }
        }
        int left = limit;
        if (clockWasBusy) {
            // The provider's lock may be free, so it is asked for no further completion.
            left = Math.min(limit, 1);
            started = Memory.getLong(handle + ID) != NO_ID;
            uncopied = started;
            clockWasBusy = false;
        }
        while (uncopied && left > 0) {
            copy(into.words, into.filled);
            into.filled += into.stride;
            uncopied = false;
            uncopied = --left > 0 && read(next) == 0;
        }
        if (started && !uncopied) {
            read(end);
            started = false;
        }
        return 0;
    }

    private void copy(long[] words, int at) {
        long id = Memory.getLong(handle + ID);
        int status = Memory.getInt(handle + STATUS);
        Arrays.fill(words, at, at + Completions.EXTENDED_WORDS, 0);
        words[at + Completions.ID] = id;
        words[at + Completions.STATUS] = status;
        words[at + Completions.IMMEDIATE] = Requests.pair(read(queuePair), 0);
        if (status != Completions.SUCCESS) {
            words[at + Completions.BYTES] = Requests.pair(0, read(vendorError));
            return;
        }
        int request = RequestId.opcode(id);
        if (request == Opcode.RECEIVE) {
            copyReceive(words, at);
        } else if (Opcode.fetches(request)) {
            words[at + Completions.BYTES] = Requests.pair(request == Opcode.READ ? read(byteCount) : Long.BYTES, 0);
        }
        for (int i = 0; i < optionalReaders.length; i++) {
            words[at + optionalWords[i]] = FastPath.onCurrent(optionalReaders[i], handle);
        }
    }

    private void copyReceive(long[] words, int at) {
        int present = read(flags);
        words[at + Completions.BYTES] = Requests.pair(read(byteCount), 0);
        if ((present & (IBV_WC_WITH_IMM() | IBV_WC_WITH_INV())) != 0) {
            words[at + Completions.STATUS] = Requests.pair(read(opcode), Completions.SUCCESS);
            words[at + Completions.IMMEDIATE] |= Integer.toUnsignedLong(read(immediate));
        }
        words[at + Completions.FLAGS] = Requests.pair(present, read(sourceQueuePair));
        int levelAndBits = (read(serviceLevel) & 0xff) | ((read(pathBits) & 0xff) << Byte.SIZE);
        words[at + Completions.SOURCE] = Requests.pair(levelAndBits, read(sourceLid) << Short.SIZE);
    }

    private int read(MemorySegment function) {
        return (int) FastPath.onCurrent(function, handle);
    }
}
