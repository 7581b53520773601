package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_COUNTER_BYTES;
import static io.github.verbs4j.bindings.generated.Constants.IBV_COUNTER_PACKETS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_counter_attach_attr;
import io.github.verbs4j.bindings.generated.ibv_counters_init_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.ownership.Lifetime;
import io.github.verbs4j.internal.support.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Counts the frames that flow rules match, whether or not they then find a buffer: {@code struct ibv_counters}. Many
 * flows can share it. Closing it closes them.
 */
public final class FlowCounters extends Resource {
    /**
     * A reading.
     *
     * @param packets how many frames have matched
     * @param bytes their size, as the adapter counts it
     */
    public record Counts(long packets, long bytes) {}

    private static final int PACKETS = 0;
    private static final int BYTES = 1;

    private final Context context;

    private FlowCounters(Lifetime lifetime, Context context, long handle) {
        super(lifetime, handle);
        this.context = context;
    }

    static FlowCounters open(Lifetime lifetime, Context context) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_counters_init_attr.allocate(arena);
            long handle = lifetime.own(
                    () -> InlineVerbs.createCounters(context.handle, attributes),
                    "ibv_destroy_counters",
                    counters -> InlineVerbs.destroyCounters(context.handle, counters));
            FlowCounters counters =
                    new FlowCounters(lifetime, context, Errors.check(handle, "ibv_create_counters", context));
            counters.attach(PACKETS, IBV_COUNTER_PACKETS(), arena);
            counters.attach(BYTES, IBV_COUNTER_BYTES(), arena);
            return counters;
        }
    }

    private void attach(int index, int description, Arena arena) {
        MemorySegment point = ibv_counter_attach_attr.allocate(arena);
        ibv_counter_attach_attr.counter_desc(point, description);
        ibv_counter_attach_attr.index(point, index);
        Errors.check(
                InlineVerbs.attachCountersPoint(context.handle, handle, point),
                "ibv_attach_counters_point_flow",
                context);
    }

    @Override
    public Context context() {
        return context;
    }

    /** Asks the adapter now: {@code ibv_read_counters}. The kernel answers only while a flow has these counters. */
    public Counts read() {
        return lifetime.call(() -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment values = arena.allocate(JAVA_LONG, 2);
                int result = InlineVerbs.readCounters(context.handle, handle, values);
                if (Errno.EINVAL.is(result)) {
                    throw Errors.failure(
                            result, "ibv_read_counters", context, "counters can be read only while a flow has them.");
                }
                Errors.check(result, "ibv_read_counters", context);
                return new Counts(values.getAtIndex(JAVA_LONG, PACKETS), values.getAtIndex(JAVA_LONG, BYTES));
            }
        });
    }

    @Override
    public String toString() {
        return "flow counters on " + context;
    }
}
