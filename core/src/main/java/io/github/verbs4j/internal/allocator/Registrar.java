package io.github.verbs4j.internal.allocator;

import io.github.verbs4j.error.VerbsException;
import io.github.verbs4j.internal.support.Background;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Undo;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes a pool's native calls, which register and deregister regions. Its user holds its monitor throughout, so room
 * that was found in the budget stays free. It takes the pool's lock only between the calls.
 */
final class Registrar<R> {
    private final RegionPool.Source<R> source;
    private final Space<R> space;
    private final Object books;

    /** Releases a region that the {@link Space} does not list: one being added or removed, or left by an Error. */
    private Undo unbooked = new Undo();

    Registrar(RegionPool.Source<R> source, Space<R> space, Object books) {
        this.source = source;
        this.space = space;
        this.books = books;
    }

    /**
     * Adds a region, and gives its start to the claim if that is still {@code wanted}. At the locked-memory limit it
     * asks for less, then gives up idle regions, and then looks for any gap.
     *
     * @return the kernel's refusal if all that failed, or else null
     */
    @Nullable
    VerbsException grow(Shape planned, Claim<R> claim, BooleanSupplier wanted) {
        Shape shape = planned;
        while (true) {
            deregisterRetiredOrReport();
            try {
                add(shape, claim, wanted);
                return null;
            } catch (VerbsException refusal) {
                requireShortage(refusal);
                Shape smaller = Shape.of(claim.bytes, shape.size() / 2);
                synchronized (books) {
                    if (smaller.size() == shape.size()) {
                        if (space.oldestIdle == null) {
                            return !wanted.getAsBoolean() || space.takeAnyGap(claim) ? null : refusal;
                        }
                        space.shrinkTo(space.registeredBytes - shape.size());
                    }
                }
                shape = smaller;
            }
        }
    }

    private void add(Shape shape, Claim<R> claim, BooleanSupplier wanted) {
        Undo next = new Undo();
        Chunk<R> chunk = new Chunk<>(source.register(shape.size(), unbooked), shape, unbooked);
        synchronized (books) {
            space.add(chunk);
            unbooked = next;
            if (wanted.getAsBoolean()) {
                space.takeFrom(chunk, claim);
            }
        }
    }

    /** Whether the kernel would pin so many bytes more. Only trying tells, since a capability can lift the limit. */
    boolean canPin(long bytes) {
        try (Undo release = unbooked) {
            R _ = source.register(bytes, release);
            return true;
        } catch (VerbsException refusal) {
            requireShortage(refusal);
            return false;
        }
    }

    private static void requireShortage(VerbsException failure) {
        if (failure.errno() != Errno.ENOMEM.value()) {
            throw failure;
        }
    }

    void deregisterRetired() {
        unbooked.close();
        while (true) {
            synchronized (books) {
                Chunk<R> chunk = space.retired;
                if (chunk == null) {
                    return;
                }
                unbooked = chunk.deregistration;
                space.retired = chunk.older;
                chunk.older = null;
            }
            unbooked.close();
        }
    }

    /** Logs a failure instead of throwing it, for callers whose own request it does not affect. */
    void deregisterRetiredOrReport() {
        while (true) {
            try {
                deregisterRetired();
                return;
            } catch (RuntimeException failure) {
                Background.report("Giving back an idle region", failure);
            }
        }
    }
}
