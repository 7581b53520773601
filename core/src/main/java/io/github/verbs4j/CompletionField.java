package io.github.verbs4j;

/** What an extended completion queue can tell beyond the standard fields: {@code enum ibv_create_cq_wc_flags}. */
public enum CompletionField {
    /** {@link Completion#timestamp}. */
    TIMESTAMP,
    /** {@link Completion#wallClockNanos}. */
    WALL_CLOCK,
    /** {@link Completion#vlanTag}. */
    VLAN,
    /** {@link Completion#flowTag}. */
    FLOW_TAG
}
