package io.github.verbs4j;

import static java.util.Objects.requireNonNull;

import io.github.verbs4j.internal.MappingLimit;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.NativeQueue;
import io.github.verbs4j.internal.path.QueueLimits;
import io.github.verbs4j.internal.support.Undo;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The options of a work queue or a shared receive queue. Get it from a {@link ProtectionDomain}.
 *
 * @param <Q> the kind of queue
 */
public final class ReceiveQueueBuilder<Q extends RequestQueue> {
    /** What such a queue is made with. */
    record Setup(
            ProtectionDomain domain,
            QueueLimits limits,
            CompletionQueue completions,
            boolean sharesCompletions,
            boolean stripVlan,
            @Nullable XrcDomain xrcDomain) {
        RequestQueue.Side side(NativeQueue.Kind kind, long handle) {
            return new RequestQueue.Side(new NativeQueue(kind, handle, limits), completions);
        }
    }

    private final ProtectionDomain domain;
    private final BiFunction<Lifetime, Setup, Q> factory;
    private int depth = 128;
    private int scatter = 1;
    private boolean stripVlan;
    private @Nullable XrcDomain xrcDomain;
    private @Nullable CompletionQueue completions;

    ReceiveQueueBuilder(ProtectionDomain domain, BiFunction<Lifetime, Setup, Q> factory) {
        this.domain = domain;
        this.factory = factory;
    }

    /** How many receives it holds; 128 by default. */
    public ReceiveQueueBuilder<Q> depth(int receives) {
        depth = QueueLimits.checkDepth("The depth", receives, QueueLimits.MAX_DEPTH, domain.context());
        return this;
    }

    /** How many scatter entries a receive can have; 1 by default. */
    public ReceiveQueueBuilder<Q> maxScatter(int entries) {
        scatter = QueueLimits.checkScatter(entries, QueueLimits.MAX_SCATTER, domain.context());
        return this;
    }

    /** Where its receives complete. By default it has a queue of its own, which closes with it. */
    public ReceiveQueueBuilder<Q> completions(CompletionQueue queue) {
        completions = requireNonNull(queue, "queue");
        return this;
    }

    /** Has its receives complete on a worker, in place of any completion queue. */
    public ReceiveQueueBuilder<Q> worker(Worker worker) {
        return completions(worker.completionQueue());
    }

    /** Has a work queue move VLAN tags out of frames, into {@link CompletionField#VLAN}. */
    public ReceiveQueueBuilder<Q> stripVlan() {
        stripVlan = true;
        return this;
    }

    /** Has a shared receive queue take messages through the {@link XrcReceiveQueuePair}s of a domain, and no others. */
    public ReceiveQueueBuilder<Q> xrc(XrcDomain xrc) {
        xrcDomain = requireNonNull(xrc, "xrc");
        return this;
    }

    /** Makes the queue, ready for receives: {@code ibv_create_wq} or {@code ibv_create_srq}. */
    public Q create() {
        MappingLimit.requireRoom(MappingLimit.Use.QUEUE, "mmap", domain.context());
        try (Undo undo = new Undo()) {
            QueueLimits limits = QueueLimits.ofReceives(depth, scatter);
            XrcDomain xrc = xrcDomain;
            CompletionQueue given = completions;
            CompletionQueue chosen = CompletionQueueBuilder.givenOrNew(
                    domain.context(), given, limits.depth(), null, xrc == null ? null : "XRC", undo);
            List<Resource> parents = xrc == null ? List.of(domain, chosen) : List.of(domain, chosen, xrc);
            return undo.keep(Resource.create(parents, lifetime -> {
                if (given == null) {
                    chosen.lifetime.closeWhenUnused();
                }
                Q queue = factory.apply(lifetime, new Setup(domain, limits, chosen, given != null, stripVlan, xrc));
                queue.join();
                return queue;
            }));
        }
    }
}
