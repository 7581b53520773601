package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.error.ResourceClosedException;
import io.github.verbs4j.internal.ownership.Lifetime;
import java.util.List;
import java.util.function.Supplier;

/**
 * Gives something of yours a place in the order of closing. Its action runs before any of some resources is destroyed,
 * or earlier if the hook itself is closed. So what you build on resources can close with them, as they do with their
 * context.
 */
public final class CloseHook implements AutoCloseable {
    private final Lifetime lifetime;

    private CloseHook(Lifetime lifetime) {
        this.lifetime = lifetime;
    }

    /**
     * Runs {@code setUp} while none of the resources can finish closing. It returns the action that undoes its work.
     * Neither of the two may close one of these resources or what that was made from, or wait for a thread that does.
     * The action runs once, and again only if an {@link Error} cuts it short.
     *
     * @throws ResourceClosedException if one of the resources is closed. Then {@code setUp} is not run.
     */
    public static CloseHook before(List<? extends Resource> resources, Supplier<Runnable> setUp) {
        requireNonNull(setUp, "setUp");
        List<Lifetime> parents =
                resources.stream().map(resource -> resource.lifetime).toList();
        return Lifetime.create(Lifetime.Rank.ORDINARY, parents, lifetime -> {
            Runnable _ = lifetime.acquire(setUp, Runnable::run);
            return new CloseHook(lifetime);
        });
    }

    /** Runs the action unless it has run, or waits for the thread that is running it. */
    @Override
    public void close() {
        lifetime.close();
    }
}
