package io.github.verbs4j.bindings;

import static io.github.verbs4j.bindings.NativeLibrary.EFA;

import java.lang.foreign.MemorySegment;

/** The direct verbs of libefa. Use it only once {@link NativeLibrary#EFA} has loaded. */
public final class Efa {
    private Efa() {}

    /** Fills an {@code efadv_device_attr}. */
    public static int queryDevice(long context, MemorySegment attributes) {
        return NativeCall.status(
                EFA.function("efadv_query_device"), context, attributes.address(), (int) attributes.byteSize());
    }

    /** {@code own} is an {@code efadv_qp_init_attr}. */
    public static long createQpEx(long context, MemorySegment attributes, MemorySegment own) {
        return NativeCall.pointer(
                EFA.function("efadv_create_qp_ex"), context, attributes.address(), own.address(), (int) own.byteSize());
    }
}
