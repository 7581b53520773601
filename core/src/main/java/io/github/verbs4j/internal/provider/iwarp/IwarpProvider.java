package io.github.verbs4j.internal.provider.iwarp;

import io.github.verbs4j.internal.provider.verbs.VerbsProvider;

/** An iWARP adapter with no further ways of its own. */
public final class IwarpProvider extends VerbsProvider {
    public IwarpProvider(long context, Object device) {
        super(context, device);
    }

    /** The answer to a read is a write by the peer. */
    @Override
    public boolean fetchesNeedRemoteWrite() {
        return true;
    }
}
