package io.github.verbs4j.internal.structs;

import io.github.verbs4j.address.Ece;
import io.github.verbs4j.bindings.generated.ibv_ece;
import io.github.verbs4j.internal.Errors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.ToIntFunction;

/** Passes offers of enhanced connection establishment to and from the verbs that take a {@code struct ibv_ece}. */
public final class Eces {
    private Eces() {}

    /** What {@code call} fills in; {@link Ece#NONE} if the provider lacks it. */
    public static Ece get(String verb, Object subject, ToIntFunction<MemorySegment> call) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = ibv_ece.allocate(arena);
            int result = call.applyAsInt(struct);
            if (Errors.isUnsupported(result)) {
                return Ece.NONE;
            }
            Errors.check(result, verb, subject);
            return new Ece(ibv_ece.vendor_id(struct), ibv_ece.options(struct));
        }
    }

    /** Does nothing if the device lacks it, since it then has no options to choose among. */
    public static void set(Ece offer, String verb, Object subject, ToIntFunction<MemorySegment> call) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = ibv_ece.allocate(arena);
            ibv_ece.vendor_id(struct, offer.vendorId());
            ibv_ece.options(struct, offer.options());
            int result = call.applyAsInt(struct);
            if (!Errors.isUnsupported(result)) {
                Errors.check(result, verb, subject);
            }
        }
    }
}
