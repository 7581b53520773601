package io.github.verbs4j.internal.structs;

import io.github.verbs4j.bindings.InlineVerbs;
import io.github.verbs4j.bindings.generated.ibv_qp_rate_limit_attr;
import io.github.verbs4j.internal.Errors;
import io.github.verbs4j.internal.support.Errno;
import io.github.verbs4j.internal.support.Ranges;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** How a device is to pace a queue pair's packets: {@code struct ibv_qp_rate_limit_attr}. */
public record RateLimit(int kilobitsPerSecond, int maxBurstBytes, int typicalPacketBytes) {
    public static final String VERB = "ibv_modify_qp_rate_limit";

    public RateLimit {
        Ranges.check("The size of a burst", maxBurstBytes, 0, Integer.MAX_VALUE);
        Ranges.check("The size of a typical packet", typicalPacketBytes, 0, 0xffff);
        if (kilobitsPerSecond == 0 && (maxBurstBytes != 0 || typicalPacketBytes != 0)) {
            throw new IllegalArgumentException("A rate of 0 lifts the limit, and takes no burst or packet size");
        }
    }

    /** Calls {@code ibv_modify_qp_rate_limit}. The caller keeps the queue pair in RTS meanwhile. */
    public void applyTo(long context, long queuePair, Object subject) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment attributes = ibv_qp_rate_limit_attr.allocate(arena);
            ibv_qp_rate_limit_attr.rate_limit(attributes, kilobitsPerSecond);
            ibv_qp_rate_limit_attr.max_burst_sz(attributes, maxBurstBytes);
            ibv_qp_rate_limit_attr.typical_pkt_sz(attributes, (short) typicalPacketBytes);
            int result = InlineVerbs.modifyQpRateLimit(context, queuePair, attributes);
            if (result < 0) {
                throw Errors.failure(result, VERB, subject, cause(result));
            }
        }
    }

    private String cause(int result) {
        if (Errno.EINVAL.is(result) && (maxBurstBytes != 0 || typicalPacketBytes != 0)) {
            return "the device may not take a burst or a packet size. Give only the rate.";
        }
        return Errno.ENOSPC.is(result)
                ? "the device's table of rates is full. Use fewer different rates."
                : Errors.usualCause(result);
    }
}
