package io.github.verbs4j.internal.provider.mana;

import io.github.verbs4j.internal.provider.verbs.VerbsProvider;

/** Microsoft's MANA. */
public final class ManaProvider extends VerbsProvider {
    public ManaProvider(long context, Object device) {
        super(context, device);
    }

    /** It ignores the flag for inline data, and reports whatever limit was asked for. */
    @Override
    public int inlineLimit(int reported) {
        return 0;
    }
}
