package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_STANDARD_FLAGS;
import static java.util.Objects.requireNonNull;

import io.github.verbs4j.bindings.Ibv;
import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.Memory;
import io.github.verbs4j.bindings.generated.ibv_context;
import io.github.verbs4j.bindings.generated.ibv_cq_init_attr_ex;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Ranges;
import io.github.verbs4j.internal.support.Undo;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The options of a completion queue. Get it from {@link Context#completionQueue}. */
public final class CompletionQueueBuilder {
    private final Context context;
    private final int capacity;
    private final Set<CompletionField> fields = EnumSet.noneOf(CompletionField.class);
    private boolean extended;
    private boolean solicitedOnly;
    private int vector;
    private @Nullable CompletionChannel channel;

    CompletionQueueBuilder(Context context, int capacity) {
        this.context = context;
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

    /** Chooses the interrupt for its events, modulo the number that the device has; 0 by default. */
    public CompletionQueueBuilder vector(int index) {
        vector = Ranges.check("A completion vector", index, 0, Integer.MAX_VALUE);
        return this;
    }

    /** Makes the queue: {@code ibv_create_cq}. */
    public CompletionQueue create() {
        // A builder is not for sharing, but a race on one must not mix up which channel is pinned.
        CompletionChannel events = channel;
        Set<CompletionField> optional = Collections.unmodifiableSet(EnumSet.copyOf(fields));
        return Resource.create(events == null ? List.of(context) : List.of(context, events), () -> {
            long handle = createNative(events == null ? context.events.defaultChannel() : events.channel, optional);
            try (Undo undo = new Undo()) {
                undo.add(() -> Ibv.destroyCq(handle));
                CompletionQueue queue = new CompletionQueue(context, handle, capacity, optional, events, solicitedOnly);
                if (events != null) {
                    queue.requestNotification();
                }
                context.events.register(queue);
                return undo.keep(queue);
            }
        });
    }

    private long createNative(NativeChannel events, Set<CompletionField> optional) {
        int interrupt = vector % Math.max(1, Memory.getInt(context.handle + ibv_context.num_comp_vectors$offset()));
        if (!extended && optional.isEmpty()) {
            return Errors.check(
                    Ibv.createCq(context.handle, capacity, events.handle, interrupt), "ibv_create_cq", context);
        }
        try (Arena arena = Arena.ofConfined()) {
            long flags = IBV_WC_STANDARD_FLAGS();
            for (CompletionField field : optional) {
                flags |= Codes.of(field);
            }
            MemorySegment attributes = ibv_cq_init_attr_ex.allocate(arena);
            ibv_cq_init_attr_ex.cqe(attributes, capacity);
            ibv_cq_init_attr_ex.channel(attributes, MemorySegment.ofAddress(events.handle));
            ibv_cq_init_attr_ex.comp_vector(attributes, interrupt);
            ibv_cq_init_attr_ex.wc_flags(attributes, flags);
            long handle = InlineVerbs.createCqEx(context.handle, attributes);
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
