package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_CQ_ATTR_MODERATE;

import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_moderate_cq;
import io.github.verbs4j.bindings.generated.ibv_modify_cq_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;

/** How long a device may hold back a completion event: {@code struct ibv_moderate_cq}. */
record Moderation(int count, int microseconds) {
    private static final String VERB = "ibv_modify_cq";

    /** Checks the values against the device, whose driver would cut them down to 16 bits. */
    static Moderation of(Context context, int count, Duration period) {
        DeviceAttributes device = context.attributes();
        if (device.maxModerationCount() == 0) {
            throw Errors.lacks(context, "completion moderation", VERB);
        }
        Ranges.check("The count of a moderation on " + context, count, 1, device.maxModerationCount());
        if (period.isNegative() || period.compareTo(device.maxModerationPeriod()) > 0) {
            throw new IllegalArgumentException("The period of a moderation on " + context + " must be from 0 to "
                    + device.maxModerationPeriod() + ", not " + period);
        }
        if (count > 1 && period.isZero()) {
            throw new IllegalArgumentException(
                    "A count of " + count + " needs a period, or the last completions might never raise an event");
        }
        return new Moderation(count, (int) Math.ceilDiv(period.toNanos(), 1000));
    }

    /** Within a call on {@code queue}. */
    void applyTo(CompletionQueue queue) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_modify_cq_attr.allocate(arena);
            ibv_modify_cq_attr.attr_mask(attributes, IBV_CQ_ATTR_MODERATE());
            ibv_moderate_cq.cq_count(ibv_modify_cq_attr.moderate(attributes), (short) count);
            ibv_moderate_cq.cq_period(ibv_modify_cq_attr.moderate(attributes), (short) microseconds);
            Errors.check(InlineVerbs.modifyCq(queue.context().handle, queue.handle, attributes), VERB, queue);
        }
    }
}
