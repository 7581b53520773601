package io.github.verbs4j.internal.memory;

import static io.github.verbs4j.bindings.generated.Constants.IBV_ACCESS_ZERO_BASED;

import io.github.verbs4j.bindings.MemoryVerbs;
import io.github.verbs4j.bindings.generated.ibv_alloc_dm_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Sizes;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** An {@code ibv_dm}: memory on the adapter, whose addresses start at 0. */
public record DeviceMemory(long context, Object device, long handle, long size) implements Backing {
    private static final String ALLOCATE = "ibv_alloc_dm";

    /** What libmlx5 copies at a time, and so what offsets and lengths are multiples of. */
    private static final int WORD = Integer.BYTES;

    /** So that a peer's atomic finds each {@code long} aligned. */
    private static final int LOG_ALIGNMENT = 3;

    /** {@code most} is what the device has. Notes in {@code release} how to give it back. */
    public static DeviceMemory allocate(long context, Object device, long size, long most, Undo release) {
        if (most == 0) {
            throw Errors.lacks(device, "memory of its own", ALLOCATE);
        }
        if (size <= 0 || size > most || size % WORD != 0) {
            throw new IllegalArgumentException("The memory of " + device + " comes in multiples of 4 bytes, up to "
                    + Sizes.format(most) + ", not " + size);
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_alloc_dm_attr.allocate(arena);
            ibv_alloc_dm_attr.length(attributes, size);
            ibv_alloc_dm_attr.log_align_req(attributes, LOG_ALIGNMENT);
            long handle = Lifetime.own(
                    release,
                    () -> MemoryVerbs.allocDm(context, attributes),
                    "ibv_free_dm",
                    made -> MemoryVerbs.freeDm(context, made),
                    device);
            if (Errno.ENOMEM.is(handle)) {
                throw Errors.failure(handle, ALLOCATE, device, "too little of its memory is free.");
            }
            DeviceMemory memory = new DeviceMemory(context, device, Errors.check(handle, ALLOCATE, device), size);
            // Zero it, since the adapter leaves the data of its previous user in it.
            memory.copyIn(0, arena.allocate(size));
            return memory;
        }
    }

    @Override
    public long address() {
        return 0;
    }

    @Override
    public String verb() {
        return "ibv_reg_dm_mr";
    }

    @Override
    public long register(long domain, int access) {
        return MemoryVerbs.regDmMr(context, domain, handle, size, access | IBV_ACCESS_ZERO_BASED());
    }

    /** Copies through a native buffer, since {@code source} may be on the heap, or be freed meanwhile. */
    public void copyIn(long offset, MemorySegment source) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment staged = stage(offset, source.byteSize(), arena).copyFrom(source);
            Errors.check(MemoryVerbs.memcpyToDm(handle, offset, staged), "ibv_memcpy_to_dm", device);
        }
    }

    public void copyOut(long offset, MemorySegment target) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment staged = stage(offset, target.byteSize(), arena);
            Errors.check(MemoryVerbs.memcpyFromDm(handle, offset, staged), "ibv_memcpy_from_dm", device);
            target.copyFrom(staged);
        }
    }

    private MemorySegment stage(long offset, long length, Arena arena) {
        Objects.checkFromIndexSize(offset, length, size);
        if ((offset | length) % WORD != 0) {
            throw new IllegalArgumentException(
                    "A device's memory is copied in multiples of 4 bytes, not " + length + " at offset " + offset);
        }
        return arena.allocate(length, WORD);
    }
}
