package io.github.verbs4j.bindings;

import static io.github.verbs4j.bindings.NativeLibrary.EFA;

import java.lang.foreign.MemorySegment;

/** The direct verbs of libefa. Use it only once {@link NativeLibrary#EFA} has loaded. */
public final class Efa {
    private Efa() {}

    /** Fills an {@code efadv_device_attr}. */
    public static int queryDevice(long context, MemorySegment attributes) {
        int size = (int) attributes.byteSize();
        return NativeCall.status(EFA.function("efadv_query_device"), context, attributes.address(), size);
    }

    /** {@code own} is an {@code efadv_qp_init_attr}. */
    public static long createQpEx(long context, MemorySegment attributes, MemorySegment own) {
        int size = (int) own.byteSize();
        return NativeCall.pointer(
                EFA.function("efadv_create_qp_ex"), context, attributes.address(), own.address(), size);
    }
}
