package io.github.verbs4j.internal.provider.siw;

import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_FENCE;
import static io.github.verbs4j.bindings.generated.Constants.IBV_SEND_SIGNALED;

import io.github.verbs4j.internal.provider.verbs.VerbsProvider;

/** Soft-iWARP: the kernel's {@code siw}. */
public final class SiwProvider extends VerbsProvider {
    private static final int SMALLEST_PAGE = 4096;

    public SiwProvider(long context, Object device) {
        super(context, device);
    }

    @Override
    public boolean purgesCompletions() {
        return false;
    }

    /** It refuses a fence on a read. */
    @Override
    public boolean canFence(boolean fetch) {
        return !fetch;
    }

    /**
     * It completes a send or a write before an earlier read, unless that is fenced. And it lends TCP the memory of an
     * unsignalled request of a page or more, which TCP may read after later requests have completed.
     */
    @Override
    public int flagsForOutgoing(int length) {
        return IBV_SEND_FENCE() | (length >= SMALLEST_PAGE ? IBV_SEND_SIGNALED() : 0);
    }
}
