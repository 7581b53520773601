package io.github.verbs4j.internal.provider.irdma;

import io.github.verbs4j.internal.provider.verbs.VerbsProvider;

/** Intel's irdma, which speaks either RoCE or iWARP. */
public final class IrdmaProvider extends VerbsProvider {
    private final boolean iwarp;

    public IrdmaProvider(long context, Object device, boolean iwarp) {
        super(context, device);
        this.iwarp = iwarp;
    }

    @Override
    public boolean reusesQueuePairs() {
        return false;
    }

    @Override
    public boolean fetchesNeedRemoteWrite() {
        return iwarp;
    }
}
