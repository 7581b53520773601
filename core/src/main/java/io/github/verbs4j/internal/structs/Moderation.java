package io.github.verbs4j.internal.structs;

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
public record Moderation(int count, int microseconds) {
    private static final String VERB = "ibv_modify_cq";

    /** Checks the values against the limits of the device, whose driver would cut them down to 16 bits. */
    public static Moderation of(int count, Duration period, int maxCount, Duration maxPeriod, Object device) {
        if (maxCount == 0) {
            throw Errors.lacks(device, "completion moderation", VERB);
        }
        Ranges.check("The count of a moderation on " + device, count, 1, maxCount);
        if (period.isNegative() || period.compareTo(maxPeriod) > 0) {
            throw new IllegalArgumentException(
                    "The period of a moderation on " + device + " must be from 0 to " + maxPeriod + ", not " + period);
        }
        if (count > 1 && period.isZero()) {
            throw new IllegalArgumentException(
                    "A count of " + count + " needs a period, or the last completions might never raise an event");
        }
        return new Moderation(count, (int) Math.ceilDiv(period.toNanos(), 1000));
    }

    /** Calls {@code ibv_modify_cq}. The caller keeps the queue from being destroyed meanwhile. */
    public void applyTo(long context, long queue, Object subject) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_modify_cq_attr.allocate(arena);
            ibv_modify_cq_attr.attr_mask(attributes, IBV_CQ_ATTR_MODERATE());
            ibv_moderate_cq.cq_count(ibv_modify_cq_attr.moderate(attributes), (short) count);
            ibv_moderate_cq.cq_period(ibv_modify_cq_attr.moderate(attributes), (short) microseconds);
            Errors.check(InlineVerbs.modifyCq(context, queue, attributes), VERB, subject);
        }
    }
}
