package io.github.verbs4j.address;

/** The largest payload of one packet: {@code enum ibv_mtu}. */
public enum Mtu {
    /** 256 bytes. */
    MTU_256,
    /** 512 bytes. */
    MTU_512,
    /** 1024 bytes, which is what RoCE fits in an Ethernet MTU of 1500. */
    MTU_1024,
    /** 2048 bytes. */
    MTU_2048,
    /** 4096 bytes. */
    MTU_4096;

    /** The MTU of exactly this size. */
    public static Mtu ofBytes(int bytes) {
        for (Mtu mtu : values()) {
            if (mtu.bytes() == bytes) {
                return mtu;
            }
        }
        throw new IllegalArgumentException("An MTU is 256, 512, 1024, 2048 or 4096 bytes, not " + bytes);
    }

    /** The size in bytes. */
    public int bytes() {
        return switch (this) {
            case MTU_256 -> 256;
            case MTU_512 -> 512;
            case MTU_1024 -> 1024;
            case MTU_2048 -> 2048;
            case MTU_4096 -> 4096;
        };
    }

    /** The smaller of the two. */
    public Mtu min(Mtu other) {
        return bytes() <= other.bytes() ? this : other;
    }
}
