package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_STANDARD_FLAGS;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_context;
import io.github.verbs4j.bindings.generated.ibv_cq;
import io.github.verbs4j.bindings.generated.ibv_cq_init_attr_ex;
import io.github.verbs4j.error.UnsupportedVerbException;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.MappingLimit;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.path.CompletionSource;
import io.github.verbs4j.internal.path.Provider;
import io.github.verbs4j.internal.queue.Poller;
import io.github.verbs4j.internal.support.Membarrier;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import io.github.verbs4j.internal.waiting.EventSource;
import io.github.verbs4j.internal.waiting.NativeChannel;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The options of a completion queue. Get it from {@link Context#completionQueue}. */
public final class CompletionQueueBuilder {
    /**
     * What a completion queue is made with.
     *
     * @param workersEvents where its events go, if it is a worker's
     * @param realTime whether the device stamps its completions with seconds and nanoseconds, and not with its cycles
     */
    record Setup(
            Context context,
            int capacity,
            Set<CompletionField> fields,
            @Nullable CompletionChannel channel,
            @Nullable EventSource workersEvents,
            boolean solicitedOnly,
            DataPath path,
            boolean realTime) {}

    /** Workers take the device's interrupts in turn, so that no one CPU gets them all. */
    private static final AtomicInteger NEXT_VECTOR = new AtomicInteger();

    private final Context context;
    private final int capacity;
    private final Set<CompletionField> fields = EnumSet.noneOf(CompletionField.class);
    private boolean extended;
    private boolean solicitedOnly;
    private boolean matchesRealTime;
    private int vector = -1;
    private DataPath path;
    private @Nullable CompletionChannel channel;

    CompletionQueueBuilder(Context context, int capacity) {
        this.context = context;
        path = context.defaultPath;
        this.capacity = checkCapacity(context, capacity);
    }

    static int checkCapacity(Context context, int capacity) {
        return Ranges.check(
                "The capacity of a completion queue on " + context,
                capacity,
                1,
                context.attributes().maxCompletionQueueCapacity());
    }

    /** Makes it an extended queue, with these optional fields: {@code ibv_create_cq_ex}. */
    public CompletionQueueBuilder extended(CompletionField... optional) {
        extended = true;
        fields.clear();
        Collections.addAll(fields, optional);
        return this;
    }

    /** Has {@code events} serve it, in place of {@link CompletionQueue#await}. */
    public CompletionQueueBuilder channel(CompletionChannel events) {
        channel = requireNonNull(events, "channel");
        return this;
    }

    /** Wakes a waiter only for a failure or for a message sent with {@link SendFlags#SOLICITED}. */
    public CompletionQueueBuilder solicitedOnly() {
        solicitedOnly = true;
        return this;
    }

    /**
     * Chooses the interrupt for its events, modulo the number that the device has. By default it is 0, and workers take
     * them in turn.
     */
    public CompletionQueueBuilder vector(int index) {
        vector = Ranges.check("A completion vector", index, 0, Integer.MAX_VALUE);
        return this;
    }

    /**
     * Insists on a data path, for it and for every queue that completes on it. By default that is
     * {@link DataPath#VERBS}, unless the system property {@code verbs4j.dataPath} prefers the direct one.
     *
     * @throws UnsupportedVerbException with the reason, if the device has no such path
     */
    public CompletionQueueBuilder dataPath(DataPath wanted) {
        Optional<String> reason = wanted.whyUnavailable(context);
        if (reason.isPresent()) {
            throw new UnsupportedVerbException("mlx5dv_init_obj", reason.get());
        }
        path = wanted;
        return this;
    }

    /**
     * The completion queue for a queue that is being created: {@code given}, or else a new one of {@code depth} that
     * {@code undo} closes.
     *
     * @param otherSide the completion queue that the caller gave for the other side of a queue pair, if any
     * @param verbsOnly a feature that keeps this side off the direct path, if any
     */
    static CompletionQueue givenOrNew(
            Context context,
            @Nullable CompletionQueue given,
            int depth,
            @Nullable CompletionQueue otherSide,
            @Nullable String verbsOnly,
            Undo undo) {
        if (given == null) {
            CompletionQueueBuilder builder = context.completionQueue(depth);
            // A device may refuse a queue pair whose two completion queues are on different clocks.
            builder.matchesRealTime = otherSide != null && otherSide.realTime;
            if (verbsOnly != null) {
                builder.dataPath(DataPath.VERBS);
            }
            return undo.acquire(builder::create, Resource::close);
        }
        if (verbsOnly != null && given.dataPath() != DataPath.VERBS) {
            throw new IllegalArgumentException(verbsOnly + " is not on the direct path, which " + given
                    + " has. Build that with dataPath(DataPath.VERBS).");
        }
        return given;
    }

    /** A device chooses its real-time clock for a queue that asks for the time of day, and not for cycles as well. */
    private boolean choosesRealTime(Set<CompletionField> optional) {
        return optional.contains(CompletionField.WALL_CLOCK)
                && !optional.contains(CompletionField.TIMESTAMP)
                && context.lifetime.call(context.provider::hasRealTimeClock);
    }

    /** Makes the queue: {@code ibv_create_cq}. */
    public CompletionQueue create() {
        // A builder is not for sharing, but a race on one must not mix up which channel is the parent.
        CompletionChannel given = channel;
        Setup setup = setUp(given, null);
        return Resource.create(
                given == null ? List.of(context) : List.of(context, given),
                lifetime -> open(
                        lifetime,
                        setup,
                        given == null ? context.events.defaultChannel() : given.channel,
                        Math.max(0, vector)));
    }

    /** Makes a worker that has such a queue. The capacity is only the one that it starts with. */
    public Worker createWorker() {
        if (channel != null) {
            throw new IllegalArgumentException("A worker has a channel of its own, so it cannot be given one");
        }
        Membarrier.prepare();
        int interrupt = vector < 0 ? NEXT_VECTOR.getAndIncrement() & Integer.MAX_VALUE : vector;
        return Resource.create(List.of(context), lifetime -> {
            EventSource events = new EventSource(lifetime, context.handle, context);
            Setup setup = setUp(null, events);
            CompletionQueue queue = Lifetime.create(
                    Lifetime.Rank.ORDINARY, List.of(lifetime), own -> open(own, setup, events.channel, interrupt));
            lifetime.closeWhenUnused();
            return new Worker(lifetime, events, queue);
        });
    }

    private Setup setUp(@Nullable CompletionChannel given, @Nullable EventSource workersEvents) {
        MappingLimit.requireRoom(MappingLimit.Use.QUEUE, "ibv_create_cq", context);
        Set<CompletionField> optional = Collections.unmodifiableSet(EnumSet.copyOf(fields));
        boolean realTime = matchesRealTime || choosesRealTime(optional);
        return new Setup(context, capacity, optional, given, workersEvents, solicitedOnly, path, realTime);
    }

    private CompletionQueue open(Lifetime lifetime, Setup setup, NativeChannel events, int wantedVector) {
        int vectors = Math.max(1, Memory.getInt(context.handle + ibv_context.num_comp_vectors$offset()));
        Set<CompletionField> optional = matchesRealTime ? Set.of(CompletionField.WALL_CLOCK) : setup.fields();
        long handle = createWithEvents(lifetime, events, optional, wantedVector % vectors);
        CompletionQueue queue = new CompletionQueue(lifetime, handle, setup, source(lifetime, handle, setup));
        queue.join(events);
        return queue;
    }

    private CompletionSource source(Lifetime lifetime, long handle, Setup setup) {
        int[] optional = setup.fields().stream().mapToInt(Completion::placeOf).toArray();
        boolean direct = setup.path() == DataPath.DIRECT;
        return context.provider.completionSource(
                lifetime,
                new Provider.Polling(handle, direct, optional, setup.realTime(), Poller.mostAtOnce(capacity)));
    }

    private long createWithEvents(
            Lifetime lifetime, NativeChannel events, Set<CompletionField> optional, int interrupt) {
        try {
            return createNative(lifetime, events.handle, optional, interrupt);
        } catch (UnsupportedVerbException refused) {
            if (!context.provider.mayLackCompletionEvents()) {
                throw refused;
            }
            return createNative(lifetime, 0, optional, interrupt);
        }
    }

    private static long own(Lifetime lifetime, LongSupplier constructor) {
        return lifetime.own(constructor, "ibv_destroy_cq", CompletionQueueBuilder::destroy);
    }

    private static int destroy(long handle) {
        long channel = handle + ibv_cq.channel$offset();
        int result = Ibv.destroyCq(handle);
        if (result != 0) {
            // After a removal it is destroyed again as the context closes, and by then its channel has been freed.
            Memory.putLong(channel, 0);
        }
        return result;
    }

    private long createNative(Lifetime lifetime, long events, Set<CompletionField> optional, int interrupt) {
        if (!extended && optional.isEmpty()) {
            return Errors.check(
                    own(lifetime, () -> Ibv.createCq(context.handle, capacity, events, interrupt)),
                    "ibv_create_cq",
                    context);
        }
        try (Arena arena = Arena.ofConfined()) {
            long flags = IBV_WC_STANDARD_FLAGS();
            for (CompletionField field : optional) {
                flags |= field.code();
            }
            MemorySegment attributes = ibv_cq_init_attr_ex.allocate(arena);
            ibv_cq_init_attr_ex.cqe(attributes, capacity);
            ibv_cq_init_attr_ex.channel(attributes, MemorySegment.ofAddress(events));
            ibv_cq_init_attr_ex.comp_vector(attributes, interrupt);
            ibv_cq_init_attr_ex.wc_flags(attributes, flags);
            long handle = own(lifetime, () -> InlineVerbs.createCqEx(context.handle, attributes));
            if (Errors.isUnsupported(handle)) {
                throw Errors.lacks(
                        context,
                        optional.isEmpty() ? "extended completion queues" : "completions with " + optional,
                        "ibv_create_cq_ex");
            }
            return Errors.check(handle, "ibv_create_cq_ex", context);
        }
    }
}
