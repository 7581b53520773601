package io.github.verbs4j.internal.memory;

import io.github.verbs4j.internal.support.Ranges;

/** A memory region as requests see it: a range with a key, on loan. All that a post reads is in this one object. */
public final class Registration extends Loan {
    /** For {@link #locate}: the device only reads the range. */
    public static final int DEVICE_READS = 0;

    /** For {@link #locate}: the device writes to the range. */
    public static final int DEVICE_WRITES = 1;

    /** For {@link #locate}: the CPU copies the range into the request. */
    public static final int HOST_READS = 2;

    /** For {@link #locate}: what the device writes there is the answer to a read or an atomic. */
    public static final int FETCHES = 4;

    /** For {@link #locate}: a message arrives there. Providers copy a small one out of its completion with the CPU. */
    public static final int RECEIVES = 8;

    /** For {@link #locate}: it is an Ethernet frame to send. Providers copy its headers into the request. */
    public static final int FRAMES = 16;

    /** Plain, as is {@link #forbidden}: a post that races with {@link #change} at worst fails on the device. */
    public int localKey;

    /** The {@code ibv_mr}. */
    public final long handle;

    private final long address;
    private final long size;
    private int forbidden;

    /** {@code refused} is the sum of the uses that its rights do not allow. */
    public Registration(Object owner, Object domain, Storage storage, long handle, int localKey, int refused) {
        super(owner, domain, storage.lifetime);
        this.handle = handle;
        this.localKey = localKey;
        address = storage.backing.address();
        size = storage.backing.size();
        forbidden = refused;
    }

    /** The uses in which a provider may touch the memory itself. */
    public static int usesOfTheCpu(boolean copiesReceives) {
        return HOST_READS | FRAMES | (copiesReceives ? RECEIVES : 0);
    }

    /** Follows {@code ibv_rereg_mr}. */
    public void change(int newLocalKey, int refused) {
        localKey = newLocalKey;
        forbidden = refused;
    }

    /** Checks a request's range and what it does there, and returns the address of its first byte. */
    public long locate(long offset, long length, int use) {
        if (Ranges.isOutside(offset, length, size) || (use & forbidden) != 0) {
            throw misuse(offset, length, use);
        }
        return address + offset;
    }

    private RuntimeException misuse(long offset, long length, int use) {
        if (Ranges.isOutside(offset, length, size)) {
            return new IndexOutOfBoundsException(length + " bytes at offset " + offset + " are outside " + owner);
        }
        if ((use & forbidden & FETCHES) != 0) {
            return new IllegalArgumentException(
                    "On an iWARP adapter the peer answers a read by writing, and may not write to " + owner
                            + ". Read into a region that has Access.REMOTE_WRITE, and keep nothing else in it.");
        }
        if ((use & forbidden & DEVICE_WRITES) != 0) {
            return new IllegalArgumentException(
                    "The device may not write to " + owner + ". Register it with Access.LOCAL_WRITE.");
        }
        return new IllegalArgumentException(owner + " is not in the host's memory, and the provider would copy "
                + switch (use & forbidden) {
                    case HOST_READS -> "inline data from it with the CPU.";
                    case FRAMES -> "a frame's header from it with the CPU.";
                    default ->
                        "a small message to it with the CPU. Have the peer write, "
                                + "or on mlx5 set MLX5_SCATTER_TO_CQE=0 in the environment.";
                });
    }
}
