package io.github.verbs4j.internal.provider.verbs;

import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Provider;
import java.lang.foreign.MemorySegment;

/** A device that is used through libibverbs alone, and keeps its promises. The other providers extend it. */
public class VerbsProvider extends Provider {
    public VerbsProvider(long context, Object device) {
        super(context, device);
    }

    @Override
    public long createQueuePair(MemorySegment attributes) {
        return InlineVerbs.createQpEx(context, attributes);
    }

    @Override
    public CompletionSource completionSource(Lifetime lifetime, Polling polling) {
        return polling.optionalWords().length == 0
                ? new PlainSource(lifetime, polling.handle(), this, polling.most())
                : new ExtendedSource(polling.handle(), this, polling.optionalWords(), device);
    }
}
