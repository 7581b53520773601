package io.github.verbs4j.internal.structs;

import static io.github.verbs4j.bindings.generated.Constants.IBV_MTU_256;

import io.github.verbs4j.address.Mtu;

/** Converts to and from {@code enum ibv_mtu}. */
public final class Mtus {
    private Mtus() {}

    public static int code(Mtu mtu) {
        return IBV_MTU_256() + Integer.numberOfTrailingZeros(mtu.bytes() / Mtu.MTU_256.bytes());
    }

    /** A code outside the enum, such as Omni-Path has, gives the nearest MTU inside it. */
    public static Mtu ofCode(int code) {
        return Mtu.ofBytes(Mtu.MTU_256.bytes() << Math.clamp(code - IBV_MTU_256(), 0, Mtu.values().length - 1));
    }
}
