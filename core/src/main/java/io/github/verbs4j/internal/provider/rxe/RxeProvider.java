package io.github.verbs4j.internal.provider.rxe;

import io.github.verbs4j.internal.provider.verbs.VerbsProvider;

/** Soft-RoCE: the kernel's {@code rdma_rxe}. */
public final class RxeProvider extends VerbsProvider {
    public RxeProvider(long context, Object device) {
        super(context, device);
    }

    /** It crashes the kernel. */
    @Override
    public boolean invalidatesFreeWindowsSafely() {
        return false;
    }

    @Override
    public boolean purgesCompletions() {
        return false;
    }

    /** It takes 7 for no limit. */
    @Override
    public int maxRetryCount() {
        return 6;
    }

    @Override
    public int checksumFlag() {
        return 0;
    }

    /** It passes on the kernel's flags, in which invalidation has the bit that verbs uses for checksums. */
    @Override
    public int invalidationFlags() {
        return super.invalidationFlags() | super.checksumFlag();
    }

    /** A fenced request that it has to send again waits for the reads from that request on, and so for ever. */
    @Override
    public boolean canFence(boolean fetch) {
        return false;
    }
}
