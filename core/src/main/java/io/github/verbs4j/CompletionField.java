package io.github.verbs4j;

import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_EX_WITH_CVLAN;
import static io.github.verbs4j.bindings.generated.Constants.IBV_WC_EX_WITH_FLOW_TAG;

/** What an extended completion queue can tell beyond the standard fields: {@code enum ibv_create_cq_wc_flags}. */
public enum CompletionField {
    /** {@link Completion#timestamp}. */
    TIMESTAMP,
    /** {@link Completion#wallClockNanos}. */
    WALL_CLOCK,
    /** {@link Completion#vlanTag}. */
    VLAN,
    /** {@link Completion#flowTag}. */
    FLOW_TAG;

    /** Its bit in C. */
    int code() {
        return switch (this) {
            case TIMESTAMP -> IBV_WC_EX_WITH_COMPLETION_TIMESTAMP();
            case WALL_CLOCK -> IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK();
            case VLAN -> IBV_WC_EX_WITH_CVLAN();
            case FLOW_TAG -> IBV_WC_EX_WITH_FLOW_TAG();
        };
    }
}
