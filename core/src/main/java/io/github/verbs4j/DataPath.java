package io.github.verbs4j;

import java.util.Locale;
import java.util.Optional;

/**
 * How requests reach the device, and completions come back. It belongs to a {@link CompletionQueue}, and every queue
 * that completes there follows it. The API, its checks and its errors are the same on both.
 *
 * <p>With {@code -Dverbs4j.dataPath=direct}, contexts that are opened from then on use {@link #DIRECT} wherever it is
 * available. {@link CompletionQueueBuilder#dataPath} insists on one.
 */
public enum DataPath {
    /** Through libibverbs, on every device. It is the default. */
    VERBS,
    /** Straight to the rings of an mlx5 adapter, with no native call. It needs x86-64. */
    DIRECT;

    private static final String PROPERTY = "verbs4j.dataPath";

    /** Why this path cannot be used on a context's device; nothing if it can. */
    public Optional<String> whyUnavailable(Context context) {
        return context.lifetime.call(() -> this == VERBS ? Optional.empty() : context.provider.whyNoDirectPath());
    }

    /** What the system property asks for. */
    static DataPath preferred() {
        String value = System.getProperty(PROPERTY, "").strip();
        return switch (value.toLowerCase(Locale.ROOT)) {
            case "", "verbs" -> VERBS;
            case "direct" -> DIRECT;
            default ->
                throw new IllegalArgumentException(PROPERTY + " must be 'verbs' or 'direct', not '" + value + "'");
        };
    }
}
